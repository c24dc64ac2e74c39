# Sourced by bin/sluice. Loading Spark's classes is a large part of a short run, so a run lists them,
# and afterwards they are stored in an archive that every later command maps into memory.
# The archive only saves time: Java ignores one that does not fit.

# Adds to java_options. Takes the command.
use_class_archive() {
  local folder=$output/class-archive key archive
  [[ -z ${SLUICE_NO_ARCHIVE:-} ]] || return 0
  # From the version on: Java first reports any options that it found in the environment.
  key=$(cksum 2>/dev/null <<<"$java ${java_version#*version \"} $class_path") || return 0
  archive=$folder/${key%% *}.jsa
  if [[ $archive -nt $jar ]]; then
    [[ ! -s $archive ]] || java_options+=("-XX:SharedArchiveFile=$archive" -Xlog:cds=off)
  elif [[ $1 == run && -z ${SLUICE_NO_BUILD:-} ]] && take_draft "$folder/draft"; then
    java_options+=("-XX:DumpLoadedClassList=$folder/draft/classes")
    make_class_archive "$folder/draft" "$archive" &
    echo $! >"$folder/draft/owner"
  fi
}

# The draft's folder is the lock. One whose owner is dead was left by a machine that was shut down.
take_draft() {
  {
    if [[ -s $1/owner ]] && ! kill -0 "$(<"$1/owner")"; then rm -rf "$1"; fi
    mkdir -p "${1%/*}" && mkdir "$1"
  } 2>/dev/null
}

# In the background, since it takes about a minute. An empty archive records a failure.
make_class_archive() {
  local draft=$1 archive=$2
  # A caller that reads the launcher's output must not wait for this.
  exec </dev/null >/dev/null 2>&1
  trap '' HUP
  while kill -0 $$; do sleep 1; done
  # A run that ended before its first commit has loaded too little.
  if grep -q io/sluice/format/delta/action/KernelHistory "$draft/classes"; then
    nice "$java" -Xshare:dump "-XX:SharedClassListFile=$draft/classes" "-XX:SharedArchiveFile=$draft/archive" \
      -cp "$class_path" >"${archive%/*}/log" 2>&1 || { rm -f "$draft/archive" && : >"$draft/archive"; }
    find "${archive%/*}" -name '*.jsa' ! -newer "$jar" -delete
    mv -f "$draft/archive" "$archive"
  fi
  rm -rf "$draft"
}
