# Shared by plan-table.jq and drift-table.jq. The input is the output of terraform show -json PLAN_FILE.
#
# That output contains sensitive values in clear text, so read every value through format_value.

# A value is formatted as code, which distinguishes it from a description such as (unset) and keeps Markdown in it literal.
def format_code:
  (tojson | if startswith("\"") then .[1:-1] else . end | gsub("\\|"; "\\|")) as $text
  | ([$text | match("`+"; "g").string] | max // "") as $backticks
  | if $backticks == "" then "`\($text)`" else "\($backticks)` \($text) `\($backticks)" end;

def format_table($columns):
  ($columns, ($columns | map("---")), .[]) | "| \(join(" | ")) |";

# Reports whether the input, which is before_sensitive, after_sensitive or after_unknown, marks any part of $path.
def is_marked($path):
  reduce $path[] as $step (.; if type == "object" then .[$step] else . end) | any(..; . == true);

def is_sensitive($path): any(.before_sensitive, .after_sensitive; is_marked($path));

# The input is a change, and $side is "before" or "after".
def format_value($side; $path):
  (.[$side] | getpath($path)) as $value
  | if $side == "after" and (.after_unknown | is_marked($path)) then "(known after apply)"
    elif $value == null or $value == "" then "(unset)"
    elif is_sensitive($path) then "(sensitive)"
    else $value | format_code
    end;

def typed_setting_paths: {
  "spark.executor.memory": ["executor_memory"],
  "SPARK_EGO_CACHED_EXECUTOR_IDLE_TIMEOUT": ["shared_batch", "cached_executor_idle_timeout"],
  "SPARK_EGO_SHARED_CONTEXT_POOL_SIZE": ["shared_batch", "context_pool_size"],
  "SPARK_EGO_SHARED_CONTEXT_MAX_JOBS": ["shared_batch", "max_jobs"],
  "SPARK_EGO_SHARED_RDD_WAIT_TIMEOUT": ["shared_batch", "rdd_wait_timeout_ms"]
};

# Maps each setting that one side of a change names to the path of its value.
def get_setting_paths($side):
  [.[$side], (select($side == "after") | .after_unknown)] as $objects
  | (typed_setting_paths | to_entries) + [
      ("spark_conf", "spark_env") as $map | $objects[] | .[$map]? | objects | keys[] | {key: ., value: [$map, .]}
    ]
  | map(select(.value as $path | any($objects[]; getpath($path)? | . != null)))
  | from_entries;

def contains_key($list; $key): any(.[$list][]?; . == $key);

# Formats the value that the group has for a key which the resource does not name on that side.
def format_server_value($side; $key):
  if .[$side] == null then "(not read yet)"
  elif .[$side] | contains_key("hidden_keys"; $key) then "(hidden)"
  else format_value($side; ["effective_spark_conf", $key])
  end;

# Formats the value that a key gets back when the configuration drops it.
def format_restored_value($key):
  if (.before.original_spark_conf[$key] // "") == "" then "(unset)"
  elif .before.original_spark_conf[$key] == "(a secret, not shown)" then "(unchanged)"
  elif .before.effective_spark_conf[$key] == null or is_sensitive(["spark_conf", $key]) then "(its earlier value)"
  else .before.original_spark_conf[$key] | format_code
  end;

def is_effective_value_unchanged($key):
  .before.effective_spark_conf[$key] as $value | $value != null and $value == .after.effective_spark_conf[$key];

# Emits {key, before, after} for each named setting that differs, and for each secret that is added or dropped.
def list_setting_changes:
  get_setting_paths("before") as $before_paths
  | get_setting_paths("after") as $after_paths
  | ([$before_paths, $after_paths | keys[]] + (.before.owned_keys // []) + (.after.owned_keys // []) | unique[]) as $key
  | $before_paths[$key] as $before_path
  | $after_paths[$key] as $after_path
  | (.before | contains_key("owned_keys"; $key)) as $was_owned
  | (.after | contains_key("owned_keys"; $key)) as $is_owned
  | select(is_effective_value_unchanged($key) | not)
  | if $before_path and $after_path then
      select((.before | getpath($before_path)) != (.after | getpath($after_path)))
      | {before: format_value("before"; $before_path), after: format_value("after"; $after_path)}
    elif $after_path then
      {before: format_server_value("before"; $key), after: format_value("after"; $after_path)}
    elif $was_owned and ($is_owned | not) and .after.owned_keys != null then
      {before: (if $before_path then format_value("before"; $before_path) else "(secret)" end), after: format_restored_value($key)}
    elif $is_owned and ($was_owned | not) then
      {before: format_server_value("before"; $key), after: "(secret)"}
    else empty
    end
  | .key = $key;

# The attributes that are computed, or that list_setting_changes covers.
def is_reported_separately:
  test("^(effective|original|master)_")
  or IN("id", "state", "rollout", "pending_rollout", "endpoint", "outputs", "ports", "owned_keys", "hidden_keys",
        "executor_memory", "shared_batch", "spark_conf", "spark_env", "secret_spark_conf_wo");

# Emits {key, before, after} for each other argument that differs, such as desired_state.
def list_argument_changes:
  select(.before != null)
  | (.before | keys[] | select(is_reported_separately | not)) as $name
  | select(.before[$name] != .after[$name])
  | {key: $name, before: format_value("before"; [$name]), after: format_value("after"; [$name])};

def list_state_changes:
  select(.before.state != null)
  | {start: "STARTED", stop: "READY"}[.after.rollout // ""] as $state
  | select($state != null)
  | {key: "state", before: (.before.state | format_code), after: ($state | format_code)};

def list_changes: select(.after != null) | list_setting_changes, list_argument_changes, list_state_changes;

# The input of the remaining functions is an element of resource_changes or resource_drift.
def is_provider_resource: .mode == "managed" and (.type | startswith("spectrumconductor_"));

def get_group_name:
  .address as $address
  | .change
  | first(
      (("after", "before") as $side | ("instance_group", "name", "host") as $name
        | select(is_sensitive([$name]) | not) | .[$side][$name] | strings),
      $address
    );
