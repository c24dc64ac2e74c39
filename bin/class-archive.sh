# Sourced by bin/sluice. Loading Spark's classes is a large part of a short run, so the first run
# lists them, and the second stores them in an archive that every later command maps into memory.
# The archive only saves time: Java ignores one that does not fit.

# Adds to java_options. Takes the command.
use_class_archive() {
  local command=$1 folder key archive list
  folder=$output/class-archive
  key=$(cksum 2>/dev/null <<<"$java $java_version $class_path") || return 0
  archive=$folder/${key%% *}.jsa
  if [[ $command == run && -z ${SLUICE_NO_BUILD:-} && ! $archive -nt $jar && -w $output ]]; then
    mkdir -p "$folder"
    list=$folder/classes
    [[ -f $list ]] || adopt_class_list "$list"
    if [[ ! -f $list ]]; then
      java_options+=("-XX:DumpLoadedClassList=$list.$$")
      return
    fi
    make_class_archive "$list" "$archive"
  fi
  if [[ -s $archive && $archive -nt $jar ]]; then
    java_options+=("-XX:SharedArchiveFile=$archive" -Xlog:cds=off)
  fi
}

# Only the list of a run that is over, and that got as far as a commit, is worth an archive.
adopt_class_list() {
  local recorded
  for recorded in "$1".*; do
    if [[ -f $recorded ]] && ! kill -0 "${recorded##*.}" 2>/dev/null; then
      if grep -qs io/sluice/bridge/KernelHistory "$recorded"; then
        mv -f "$recorded" "$1" 2>/dev/null || true
      fi
      rm -f "$recorded"
    fi
  done
}

# An empty archive records a failure, so that the next run does not try again.
make_class_archive() {
  local draft=$2.$$
  echo "Archiving Spark's classes once, so that commands start faster." >&2
  "$java" -Xshare:dump "-XX:SharedClassListFile=$1" "-XX:SharedArchiveFile=$draft" -cp "$class_path" \
    </dev/null >"$output/class-archive.log" 2>&1 || { rm -f "$draft" && : >"$draft"; } || return 0
  rm -f "${2%/*}"/*.jsa
  mv -f "$draft" "$2"
}
