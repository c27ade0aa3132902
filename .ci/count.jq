# Adds up Meson's test logs: the cases of each Criterion program, and 1 for any other program.
def cases: [.stderr // "" | capture("Passing: (?<n>[0-9]+)"; "g").n | tonumber][-1] // 1;

(map(select(.result == "OK") | cases) | add) as $passed
| (map(select(.result == "SKIP")) | length) as $skipped
| (map(select(.result | IN("OK", "SKIP") | not)) | length) as $failed
| "\($passed) passed, \($failed) failed, \($skipped) skipped"
