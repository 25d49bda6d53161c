#!/bin/sh
# Usage: check-drift.sh DIRECTORY [PLAN_OPTION...]
# It only reads. It needs jq, and the directory ../reports. Set TERRAFORM=tofu for OpenTofu.
#
# Exit code: 0 no drift, 1 outage, 2 drift, 3 an error in the configuration or in the check itself.

exit_broken() {
  printf 'BROKEN: %s\n' "$1" >&2
  exit 3
}

[ -d "${1-}" ] || exit_broken "give the configuration's directory as the first argument."
directory=$1
shift

run_cli() { "${TERRAFORM:-terraform}" -chdir="$directory" "$@"; }

# A saved plan contains the values of variables, so it goes into a private directory.
work_directory=$(mktemp -d) || exit_broken "cannot create a temporary directory."
trap 'rm -rf "$work_directory"' EXIT
trap 'exit 3' HUP INT TERM

# -lock-timeout waits for a running apply, whose changes would otherwise be reported as drift.
if ! output=$({
  run_cli init -input=false -no-color &&
    run_cli plan -input=false -no-color -lock-timeout=30m -out="$work_directory/plan" "$@"
} 2>&1); then
  # The provider uses these summaries only when it gets no usable response from a server.
  outage='(Conductor|SSH host) (is unreachable|rejected the login)|No trusted connection to|Cannot read from Conductor'
  if printf '%s\n' "$output" | grep -Eq "^Error: ($outage)"; then
    printf 'OUTAGE: %s was not checked.\n%s\n' "$directory" "$output" >&2
    exit 1
  fi
  exit_broken "$directory cannot be planned.
$output"
fi

# The exit code of plan is not used: with -refresh-only, reading a data source counts as a change.
run_cli show -json "$work_directory/plan" >"$work_directory/plan.json" || exit_broken "cannot read the saved plan."
table=$(jq -r -f "$(dirname "$0")/../reports/drift-table.jq" "$work_directory/plan.json") || exit_broken "jq failed."
if [ -n "$table" ]; then
  printf 'DRIFT: the cluster differs from %s.\n\n%s\n' "$directory" "$table"
  exit 2
fi
