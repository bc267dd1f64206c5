#!/bin/bash
# A one-node HTCondor for tests: htcondor.sh start | run COMMAND... | stop
# Needs root and iproute2. Debian 12 has no HTCondor, so HTCONDOR_TREE names a Debian 13 tree:
#   debootstrap --variant=minbase trixie TREE
#   printf '#!/bin/sh\nexit 101\n' >TREE/usr/sbin/policy-rc.d; chmod +x TREE/usr/sbin/policy-rc.d
#   chroot TREE apt-get install -y --no-install-recommends condor
# The pool runs as the user tester, in a network namespace of its own. It can write below
# CLUSTER_STATE, and read the folders in CLUSTER_READS, which colons separate.
set -euo pipefail
TREE=${HTCONDOR_TREE:?name a Debian 13 tree that has condor}
STATE=${CLUSTER_STATE:?name a folder for the state of the scheduler}
NETWORK=charmtag-htcondor-$(cksum <<<"$STATE" | cut -d' ' -f1)
TESTER=4242

enter() {
    exec nsenter --net="/run/netns/$NETWORK" unshare --mount sh -ec '
        tree=$1 state=$2 reads=$3 user=$4
        shift 4
        IFS=:
        for folder in $reads; do
            mkdir -p "$tree$folder"
            mount --bind -o ro "$folder" "$tree$folder"
        done
        mkdir -p "$tree$state"
        mount --bind "$state" "$tree$state"
        mount -t proc proc "$tree/proc"
        mount --rbind /dev "$tree/dev"
        exec chroot --userspec="$user:$user" "$tree" "$@"' \
        sh "$TREE" "$STATE" "${CLUSTER_READS:-}" $TESTER \
        env -i -C "$STATE" PATH=/usr/bin:/usr/sbin HOME="$STATE" USER=tester \
        CONDOR_CONFIG="$STATE/condor_config" "$@"
}

is_ready() { [ -n "$(enter timeout 3 condor_status -af Name)" ] && (enter timeout 3 condor_q); }

await() {
    local end=$((SECONDS + 60))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < end)) || { echo "timed out: $*" >&2; return 1; }
        sleep 0.5
    done
}

case ${1:-} in
start)
    grep -q ^tester: "$TREE/etc/passwd" || chroot "$TREE" useradd -u $TESTER tester
    echo "127.0.0.1 localhost $(hostname)" >"$TREE/etc/hosts"
    chmod o+x "$TREE/root" # Python may be mounted below it
    ip netns add "$NETWORK"
    ip -n "$NETWORK" link set lo up
    ip -n "$NETWORK" addr add 127.0.0.2/8 dev lo
    mkdir -p "$STATE"/{log,spool,execute,keys,tokens}
    cat >"$STATE/condor_config" <<CONF
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = $STATE
RUN = $STATE/log
LOCK = $STATE/log
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
BIND_ALL_INTERFACES = False
ENABLE_IPV6 = False
CONDOR_DEVELOPERS = NONE
CONDOR_DEVELOPERS_COLLECTOR = NONE
SEC_DEFAULT_AUTHENTICATION = REQUIRED
# The Python bindings (24.12) fail FS authentication against these daemons (23.9): use a token.
SEC_DEFAULT_AUTHENTICATION_METHODS = FS IDTOKENS
TRUST_DOMAIN = localhost
UID_DOMAIN = localhost
SEC_PASSWORD_DIRECTORY = $STATE/keys
SEC_TOKEN_POOL_SIGNING_KEY_FILE = $STATE/keys/POOL
SEC_TOKEN_DIRECTORY = $STATE/tokens
ALLOW_READ = *
ALLOW_WRITE = tester@*
ALLOW_DAEMON = tester@*
ALLOW_NEGOTIATOR = tester@*
ALLOW_ADMINISTRATOR = tester@*
NUM_CPUS = 2
MEMORY = 16000
RUNBENCHMARKS = False
STARTD_DETECT_GPUS =
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
UPDATE_INTERVAL = 2
SCHEDD_INTERVAL = 2
CONF
    chown -R $TESTER:$TESTER "$STATE"
    (enter condor_master -f) </dev/null >"$STATE/master.out" 2>&1 &
    echo $! >"$STATE/master.id"
    await is_ready
    (enter condor_token_create -identity tester@localhost -token tester)
    ;;
run)
    shift
    enter "$@"
    ;;
stop)
    id=$(cat "$STATE/master.id")
    if [ "$(cat "/proc/$id/comm" 2>/dev/null)" = condor_master ]; then
        kill -QUIT "$id"
        await test ! -e "/proc/$id/exe"
    fi
    rm "$STATE/master.id"
    ip netns del "$NETWORK"
    ;;
*)
    echo "usage: $0 start | run COMMAND... | stop" >&2
    exit 2
    ;;
esac
