# Adds up Meson's test logs: the cases of each Criterion program, and 1 for any other program.
# $pytest is pytest's JUnit reports, which fail CI earlier if they have failures.
def cases: [.stderr // "" | capture("Passing: (?<n>[0-9]+)"; "g").n | tonumber][-1] // 1;
def pytest($field): [$pytest | capture("<testsuite [^>]*\\b\($field)=\"(?<n>[0-9]+)"; "g").n | tonumber] | add;

(map(select(.result == "OK") | cases) | add + pytest("tests") - pytest("skipped")) as $passed
| (map(select(.result == "SKIP")) | length + pytest("skipped")) as $skipped
| (map(select(.result | IN("OK", "SKIP") | not)) | length) as $failed
| "\($passed) passed, \($failed) failed, \($skipped) skipped"
