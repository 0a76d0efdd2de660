# ./dev bare [--sudo] [--reuse] SUITE TASK...: runs a task of ./dev, or a script such as .ci/run, on a clone of HEAD in
# a bare Debian. The root stays in .deps/roots/SUITE.
#   --sudo   as a plain user who has sudo, and not as root
#   --reuse  in the root of the last run, with its packages and its build

user=root
reuse=false
while [[ ${1:-} == --* ]]; do
  case $1 in
    --sudo) user=plain ;;
    --reuse) reuse=true ;;
    *) usage >&2 && exit 2 ;;
  esac
  shift
done
[[ $# -ge 2 && $1 =~ ^[a-z]+$ ]] || { usage >&2 && exit 2; }
suite=$1
root=$deps/roots/$suite
clone=/srv/skerry
command=("${@:2}")
[[ ${command[0]} == */* ]] || command=(./dev "${command[@]}")

add_plain_user() {
  in_root "$root" sh -ec '
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends sudo >/dev/null
    useradd --create-home plain
    echo "plain ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/plain'
}

# Debian's installer and its container images list these, but debootstrap does not. Debian 12 has Clang 22 only there.
add_security_updates() {
  local mirror
  mirror=$(debian_mirror Debian-Security)
  echo "deb $mirror $suite-security main" | as_root tee "$root/etc/apt/sources.list.d/security.list" >/dev/null
}

# The root has no git, and this machine's works only in folders that the caller owns.
update_clone() {
  as_root mkdir -p "$root$clone"
  as_root chown -R "$EUID" "$root$clone"
  git init --quiet "$root$clone"
  git -C "$root$clone" fetch --quiet --depth 1 "$PWD" HEAD
  # Otherwise each file would count as changed by its new owner, be written again, and be compiled again.
  git -C "$root$clone" update-index -q --refresh || true
  git -C "$root$clone" checkout --quiet --force --detach FETCH_HEAD
  in_root "$root" chown -R "$user:" "$clone"
}

install_debian git
[[ $reuse == true && -d $root$clone ]] || make_bare_root "$suite" "$root"
add_security_updates
[[ $user == root || -f $root/etc/sudoers.d/plain ]] || add_plain_user
update_clone

SECONDS=0
status=0
in_root "$root" runuser --login "$user" --shell /bin/bash --command "cd $clone && ${command[*]@Q}" || status=$?
echo "${command[*]} took $((SECONDS / 60)) min $((SECONDS % 60)) s as $user on a bare Debian $suite, with status $status" >&2
exit $status
