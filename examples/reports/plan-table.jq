# Prints a Markdown table of what a saved plan does to each group, for a pull request.
#
#   terraform show -json plan.tfplan | jq -r -f plan-table.jq

include "changes" {search: "./"};

def get_action:
  .change.actions as $actions
  | if ($actions | length) == 2 then "replace"
    elif $actions == ["delete"] then
      # Destroying a resource that only tunes a group changes the group only if on_destroy says so.
      (.change.before.on_destroy // "keep" | ascii_downcase) as $on_destroy
      | if .type | endswith("_config") | not then "remove"
        elif $on_destroy == "keep" then "stop managing"
        else "\($on_destroy) and restart"
        end
    elif $actions == ["forget"] then "stop managing"
    elif $actions == ["create"] and (.type | endswith("_config") | not) then "create"
    elif .change.after_unknown.rollout == true then "possible restart"
    else .change.after.rollout // $actions[0]
    end;

[
  .resource_changes[]?
  | select(is_provider_resource and .change.actions != ["no-op"])
  | [(get_group_name | format_code), get_action] as $cells
  | [.change | list_changes | [(.key | format_code), .before, .after]]
  | $cells + (if . == [] then ["", "", ""] else .[] end)
]
| if . == [] then "No group changes." else format_table(["Group", "Action", "Key", "From", "To"]) end
