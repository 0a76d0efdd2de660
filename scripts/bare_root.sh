# For ./dev: minimal Debian systems in folders, which show what Skerry does on a machine that has nothing.

# debian_mirror [LABEL]: the one that this machine's apt uses.
debian_mirror() {
  local mirror
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: ${1:-Debian}" | sort -u | head -n 1)
  [[ $mirror ]] || { echo "apt knows no mirror of ${1:-Debian}; add one, and run 'apt-get update'." >&2 && return 1; }
  echo "$mirror"
}

# make_bare_root SUITE FOLDER: replaces the folder. The root reaches the network as this machine does.
make_bare_root() {
  local mirror
  install_debian debootstrap debian-archive-keyring
  mirror=$(debian_mirror)
  echo "Making a bare Debian $1 in $2" >&2
  as_root rm -rf --one-file-system "$2"
  mkdir -p "$2" "$deps/debs/$1"
  as_root unshare --mount debootstrap --variant=minbase --cache-dir="$deps/debs/$1" "$1" "$2" "$mirror" >/dev/null
  as_root cp -L /etc/hosts /etc/resolv.conf "$2/etc"
  [[ ! -d /usr/local/share/ca-certificates ]] || as_root cp -rL /usr/local/share/ca-certificates "$2/usr/local/share"
}

# in_root FOLDER COMMAND...: with an empty environment. Its mounts and processes end with the command.
in_root() {
  as_root unshare --mount --pid --fork --kill-child --mount-proc="$1/proc" sh -c '
    mount --rbind /dev "$0/dev" && mount --rbind /sys "$0/sys" &&
      exec chroot "$0" env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"' "$@"
}
