# Prints a Markdown table of drift from a saved plan, or nothing if there is none.
#
#   terraform show -json plan.tfplan | jq -r -f drift-table.jq
#
# A normal plan compares the cluster with the configuration. A plan made with -refresh-only compares it with the state, and
# also covers the settings that no resource names. A deferred change is not drift.

include "changes" {search: "./"};

# The input is a refreshed resource. A group that a failed rollback left stopped also has a pending_rollout.
def has_deferred_change:
  .pending_rollout != null and .state == "STARTED"
  and (.maintenance_window != null or (.when_busy // "" | ascii_downcase) == "defer");

# Emits the keys of one group that resources name.
def list_owned_keys($id):
  (.prior_state.values | .. | objects | .values? | objects), .resource_drift[].change.before
  | select(.id == $id) | .owned_keys[]?;

def list_setting_keys: (.effective_spark_conf // {} | keys[]), .hidden_keys[]?;

# Compares what the group had at the last apply with what it has now.
def compare_server_values($key):
  {key: $key, before: format_server_value("before"; $key), after: format_server_value("after"; $key)}
  # A hidden value cannot be compared. It counts only if it was added or removed.
  | select(.before != .after and ([.before, .after] | index("(hidden)") == null or index("(unset)") != null));

# Until a deferred change is applied, the arguments in the state are ahead of the group, so only server values can drift.
def list_drift_behind_deferral:
  (get_setting_paths("before") | to_entries[]) as $setting
  | is_sensitive($setting.value) as $is_sensitive
  | compare_server_values($setting.key)
  | if $is_sensitive then (.before, .after) = "(sensitive)" else . end;

def list_unnamed_setting_drift($plan):
  .before.id as $id
  # State that was written before hidden_keys existed does not list the hidden settings.
  | (if .before.hidden_keys == null then .after.hidden_keys // [] else [] end) as $unlisted_keys
  | ([$plan | list_owned_keys($id)] + (get_setting_paths("before") | keys)) as $named_keys
  | compare_server_values((([.before, .after | list_setting_keys] | unique) - $named_keys - $unlisted_keys)[]);

def list_state_drift:
  . as $plan
  | .resource_drift[]?
  | select(is_provider_resource)
  | get_group_name as $group
  | .change
  | if .after == null then {key: "id", before: (.before.id | format_code), after: "(not found)"}
    else
      if .after | has_deferred_change then list_drift_behind_deferral
      else (list_setting_changes | if .before == "(secret)" then .after = "(changed or removed)" else . end), list_argument_changes
      end,
      list_unnamed_setting_drift($plan),
      (select(.before.state != .after.state) | {key: "state", before: format_value("before"; ["state"]), after: format_value("after"; ["state"])})
    end
  | [$group, .key, .before, .after];

def list_configuration_drift:
  . as $plan
  | .resource_changes[]
  | select(.mode == "managed" and .change.actions != ["no-op"])
  | get_group_name as $group
  | .address as $address
  | if .change.actions == ["update"] and (.change.before | has_deferred_change) then
      $plan.resource_drift[]? | select(.address == $address) | .change | list_drift_behind_deferral | [$group, .key, .before, .after]
    else
      [select(is_provider_resource) | .change | select(.before != null) | list_changes] as $changes
      | if $changes != [] then $changes[] | [$group, .key, .after, .before]
        else [$group, $address, "(no change planned)", "(\(.change.actions | join(" and ")) planned)"]
        end
    end;

[if any(.resource_changes[]?; .mode == "managed") then list_configuration_drift else list_state_drift end]
| unique
| map((.[0, 1] |= format_code))
| select(. != [])
| format_table(["Group", "Key", "Expected", "Found"])
