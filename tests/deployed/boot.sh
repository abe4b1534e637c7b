#!/bin/sh
# boot.sh NSPAWN CGROUP SYSTEM SCRATCH [ARGUMENT...]
#
# Boots a throw-away copy of SYSTEM, with loopback as its only network. It all ends with this
# process, and every mount is private to it.
set -eu

if [ "$$" != 1 ]; then
    echo "$$" >"$2/cgroup.procs"
    exec unshare --cgroup --mount --pid --fork --kill-child --mount-proc sh "$0" "$@"
fi
nspawn=$1 system=$3 scratch=$4
shift 4

# Whether the host's cgroups are hybrid or unified, nspawn sees a unified tree that is all its own.
mount -t tmpfs tmpfs /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /run
mount -t tmpfs -o mode=755 tmpfs "$scratch"
cd "$scratch"
mkdir changes work root
mount -t overlay -o "lowerdir=$system,upperdir=changes,workdir=work" overlay root

SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec "$nspawn" --quiet --boot --directory "$scratch/root" \
    --machine orga-test --register no --keep-unit --console pipe \
    --private-network --link-journal no --resolv-conf off --timezone off \
    --system-call-filter 'bpf landlock_create_ruleset landlock_add_rule landlock_restrict_self' "$@"
