# shellcheck shell=sh disable=SC2154
# Sourced by the launcher while there is no binary. It sets root, codex_home, data, release and binary.
# The MCP entry runs without approval, so it may only copy a bundle's checked binary.

quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }
escaped() { printf %s "$1" | tr '\n\t' '  ' | sed 's/[\\"]/\\&/g'; }
tell_user() { printf '{"systemMessage":"%s"}\n' "$(escaped "$1")"; }

log() {
  mkdir -p "$data/bootstrap" && printf '%s %s\n' "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$1" >>"$data/bootstrap/bootstrap.log"
}

fault() {
  reason=$1 detail=$2 hint=${3:-"$(quoted "$root/bin/omo") bootstrap"}
  return 1
}

log_fault() { log "degraded component=binary reason=$reason detail=\"$(escaped "$detail")\" hint=$hint"; }

# A local marketplace is used in place; Codex clones any other.
marketplace_root() {
  folder=$(awk '
    { sub(/\r$/, "") }
    /^[ \t]*\[/ { ours = /^[ \t]*\[ *marketplaces *\. *"?sisyphuslabs"? *\]/ }
    ours && sub(/^[ \t]*source[ \t]*=[ \t]*/, "") {
      quote = substr($0, 1, 1); text = ""
      for (i = 2; i <= length($0) && (c = substr($0, i, 1)) != quote; i++)
        text = text (c == "\\" && quote == "\"" ? substr($0, ++i, 1) : c)
      print text
    }' "$codex_home/config.toml" 2>/dev/null)
  case $folder in
    /*) [ -d "$folder/plugin" ] || folder= ;;
    *) folder= ;;
  esac
  printf %s "${folder:-$codex_home/.tmp/marketplaces/sisyphuslabs}"
}

platform() {
  case $(uname -s) in Darwin) os=darwin ;; *) os=linux ;; esac
  case $(uname -m) in arm64 | aarch64) arch=arm64 ;; x86_64 | amd64) arch=x64 ;; *) arch=$(uname -m) ;; esac
  printf %s "$os-$arch"
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}

# Copies $1 into place. The copy is what gets hashed, against $2 when that is given.
place() {
  staged=$data/bin/.staged.$$
  if ! { mkdir -p "${binary%/*}" && cp "$1" "$staged" && chmod 755 "$staged"; } 2>/dev/null; then
    fault write-failed "cannot write to $data/bin"
  elif [ -n "$2" ] && [ "$(sha256 <"$staged")" != "$2" ]; then
    fault sha256-mismatch "$1 is not the binary that this plugin names; fetch the bundle again" \
      'codex plugin add omo@sisyphuslabs'
  elif ! said=$("$staged" --version 2>&1 </dev/null); then
    fault cannot-run "$1 does not run here: $said"
  else
    mv -f "$staged" "$binary" 2>/dev/null || fault write-failed "cannot write $binary"
  fi
  rm -f "$staged" 2>/dev/null
  [ -x "$binary" ]
}

from_bundle() {
  here=$(platform)
  expected=$(awk -v here="$here" '$2 == here { print $1 }' "$root/bin/release")
  if [ -n "$expected" ] && [ -f "$marketplace/dist/$here/omo" ]; then
    place "$marketplace/dist/$here/omo" "$expected"
  else
    fault no-binary "the marketplace at $marketplace has no omo binary for $here and no source to build one from" \
      'codex plugin marketplace upgrade sisyphuslabs'
  fi
}

is_source() { [ -f "$marketplace/Cargo.toml" ] && cmp -s "$marketplace/plugin/bin/release" "$root/bin/release"; }

find_cargo() {
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  command -v cargo >/dev/null ||
    fault no-cargo "this marketplace holds source code, and building it needs Rust: install Rust, or add a release bundle"
}

# Only spares a second session the wait: cargo's own lock is what keeps two builds apart.
build_is_running() {
  [ -n "$(find "$data/bootstrap/build.pid" -mmin -60 2>/dev/null)" ] &&
    read -r pid <"$data/bootstrap/build.pid" && kill -0 "$pid" 2>/dev/null
}

build() {
  log "building omo $release from source" || fault write-failed "cannot write to $data/bootstrap" || return
  echo $$ >"$data/bootstrap/build.pid"
  target=${CARGO_TARGET_DIR:-$data/build}
  # From the marketplace's folder, so that no project's cargo settings apply.
  if cd "$marketplace" && cargo build --release --locked --bin omo --target-dir "$target" >"$data/bootstrap/build.log" 2>&1; then
    place "$target/release/omo" ''
  else
    fault build-failed "cargo failed; its output is in $data/bootstrap/build.log"
  fi
  cd "$OLDPWD" || :
  rm -f "$data/bootstrap/build.pid" "$failed"
  [ -x "$binary" ] || { : >"$failed" && return 1; }
}

# Answers as a server with no tools, so that hooks which go through it do nothing instead of failing.
empty_server() {
  while IFS= read -r line; do
    head=$(printf %.200s "$line")
    case $head in *'"id":'*) ;; *) continue ;; esac
    id=${head#*\"id\":}
    case $head in
      *'"initialize"'*)
        answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"omo-placeholder","version":"0"}}' ;;
      *'"tools/list"'*) answer='"result":{"tools":[]}' ;;
      *'"tools/call"'*) answer='"result":{"content":[{"type":"text","text":""}]}' ;;
      *'"ping"'*) answer='"result":{}' ;;
      *) answer='"error":{"code":-32601,"message":"method not found"}' ;;
    esac
    printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%[,\}]*}" "$answer"
  done
}

start_build() {
  if [ -n "$(find "$failed" -mmin -60 2>/dev/null)" ]; then
    fault build-failed "the last build failed; its output is in $data/bootstrap/build.log"
  elif ! find_cargo; then
    log_fault
    return 1
  elif ! build_is_running; then
    detach='nohup'
    if command -v setsid >/dev/null; then detach='setsid'; fi
    "$detach" "$root/bin/omo" bootstrap </dev/null >/dev/null 2>&1 &
  fi
}

reason=
marketplace=$(marketplace_root)
failed=$data/bootstrap/build-failed-$release
is_source || { from_bundle && exec "$binary" "$@"; }

case $1 in
  mcp) empty_server ;;
  hook)
    # Only the start of a session speaks, and builds.
    grep -q '"hook_event_name": *"SessionStart"' || exit 0
    if is_source && start_build; then
      tell_user "$(printf 'omo bootstrap running in background \342\200\224 restart the session when it completes')"
    else
      is_source || log_fault 2>/dev/null
      tell_user "omo is not running: $detail. Then run: $hint"
    fi
    ;;
  *)
    if is_source && find_cargo; then
      echo "Building omo $release; this takes a few minutes." >&2
      build && exec "$binary" "$@"
    fi
    log_fault
    printf 'error: %s\nhint: %s\n' "$detail" "$hint" >&2
    exit 1
    ;;
esac
