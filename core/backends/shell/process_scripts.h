#pragma once

#include <string_view>

/// Pieces of shell script for finding and ending processes in a sandbox. They use only what is built in, so
/// they work at its limit on processes.
namespace sandpiper::process_scripts {

/// `describe PID` sets $state, $parent and $session. `is_marked PID` looks for $mark in its environment.
constexpr std::string_view functions = R"sh(
describe() { read -r stat <"/proc/$1/stat" || return; set -- ${stat##*) }; state=$1; parent=$2; session=$4; }
is_marked() {
    while IFS= read -r line || [ -n "$line" ]; do case $line in *"$mark"*) return 0;; esac; done <"/proc/$1/environ"
    return 1
}
)sh";

/// Run in /proc. The tree of $leader is what has one of its processes as parent or session leader, or has kept $mark.
/// That is frozen, given a moment to clean up, and killed. A signal does not cut a fork short, so it is then looked for
/// again. It exits with 1 if any of it lives on. `pause` takes a hundredth of a second for each word.
constexpr std::string_view endTree = R"sh(
tree=" $leader "
pause() {
    for tick; do
        read -r was idle </proc/uptime || return
        while read -r now idle </proc/uptime && [ $now = $was ]; do :; done
    done
}
gather() {
    while
        before=$tree
        for p in [0-9]*; do
            case $tree in *" $p "*) continue;; esac
            describe $p || continue
            case $tree in *" $parent "* | *" $session "*) ;; *) is_marked $p || continue;; esac
            kill -s STOP $p
            tree="$tree$p "
        done
        [ "$tree" != "$before" ]
    do :; done
}
freeze() { kill -s STOP $tree; gather; }
freeze; kill -s TERM $tree; kill -s CONT $tree; pause 1 2 3 4 5; freeze
while
    killed=$tree
    kill -s KILL $killed
    for p in $killed; do
        tries=0
        while describe $p && [ $state != Z ]; do
            [ $((tries += 1)) -lt 50 ] || exit 1
            pause 1 2
        done
    done
    gather
    [ "$tree" != "$killed" ]
do :; done
exit 0
)sh";

/// An exec has no parent in the container and leads a session of its own. This finds the one that bears the mark $1.
constexpr std::string_view findMarkedExec = R"sh(
mark=$1
cd /proc
for p in [0-9]*; do describe $p && [ $parent = 0 ] && is_marked $p && leader=$p; done
)sh";

/// Prints the arguments of the first process in the foreground of $leader's terminal, with a NUL after each.
constexpr std::string_view printForeground = R"sh(
read -r stat <"$leader/stat" && set -- ${stat##*) } && cat "$6/cmdline"
)sh";

/// Hangs up as a real terminal does when it closes, so what was started with nohup lives on.
constexpr std::string_view hangUp = R"sh(
[ -n "$leader" ] || exit 0
for signal in HUP CONT; do
    for p in [0-9]*; do describe $p && [ $session = $leader ] && kill -s $signal $p; done
done
kill -s KILL $leader
exit 0
)sh";

} // namespace sandpiper::process_scripts
