# shellcheck shell=bash
# A private Docker engine in a network namespace with no route out. Without the namespace, packets for a
# dead pod's address would follow the default route and leave the machine.

NETNS=quorate-$(cksum <<<"$LAB" | cut -d' ' -f1)
# Under /run, since a socket's path may not be long.
RUN=/run/$NETNS
SOCKET=unix://$RUN/docker.sock

# Debian 13's engine asks only for the capabilities that it holds. Debian 12's asks for all of them, and so
# cannot start a privileged container on a host that lacks one.
unpack_engine() {
  [[ -d $LAB/engine ]] && return
  say "unpacking Docker 26 from Debian 13"
  local root=$LAB/engine-unpacked
  rm -rf "$root"
  mmdebstrap --quiet --variant=extract --include=docker.io,docker-cli trixie "$root" ||
    fail "could not download the engine"
  mkdir "$root/picked"
  cp "$root"/usr/sbin/{dockerd,docker-proxy} "$root"/usr/bin/{docker,containerd,containerd-shim-runc-v2} "$root/picked"
  mv "$root/picked" "$LAB/engine"
  rm -rf "$root"
}

engine_answers() { "$LAB/engine/docker" --host "$SOCKET" info >/dev/null 2>&1; }

# Prints the engine's process id, if that id still belongs to it.
engine_pid() {
  local pid
  pid=$(cat "$RUN/docker.pid" 2>/dev/null) && grep -qsaF "$SOCKET" "/proc/$pid/cmdline" && echo "$pid"
}

start_private_engine() {
  ((EUID == 0)) || fail "no Docker engine answers, and starting a private one needs root: start Docker, or run this as root"
  need_packages mmdebstrap:mmdebstrap runc:runc iptables:iptables ip:iproute2 nsenter:util-linux \
    /usr/share/keyrings/debian-archive-keyring.gpg:debian-archive-keyring
  unpack_engine
  have docker || PATH=$PATH:$LAB/engine
  export DOCKER_HOST=$SOCKET
  unset DOCKER_CONTEXT DOCKER_TLS_VERIFY
  engine_answers && return

  if ! engine_pid >/dev/null; then
    say "starting a private engine in the network namespace $NETNS"
    # kind mounts /lib/modules into every node.
    mkdir -p /lib/modules "$RUN"
    rm -f "$RUN/docker.pid" "$RUN/exec/containerd/containerd.pid"
    [[ -e /run/netns/$NETNS ]] || ip netns add "$NETNS"
    ip -n "$NETNS" link set lo up
    echo '{}' >"$RUN/daemon.json"
    # An empty environment, or a proxy setting would give the engine a way out.
    env -i PATH="$LAB/engine:$PATH" setsid --fork nsenter --net="/run/netns/$NETNS" \
      dockerd --host "$SOCKET" --config-file "$RUN/daemon.json" --data-root "$LAB/docker" \
      --exec-root "$RUN/exec" --pidfile "$RUN/docker.pid" </dev/null >"$LAB/engine.log" 2>&1 9>&-
  fi
  for _ in {1..300}; do
    engine_answers && return
    sleep 0.2
  done
  fail "the engine did not start within a minute: see $LAB/engine.log"
}

stop_private_engine() {
  local pid
  if pid=$(engine_pid); then
    kill "$pid"
    timeout 120 tail --pid "$pid" -f /dev/null || fail "the engine (process $pid) did not stop"
  fi
  [[ ! -e /run/netns/$NETNS ]] || ip netns delete "$NETNS"
}
