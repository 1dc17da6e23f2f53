# shellcheck shell=bash
# What the scripts in this folder share.

home=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target=$home/spark-app/core/target
class_archive=$target/classes.jsa
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

# Java reads arguments and file names in the locale's encoding, which under cron is ASCII.
[[ $(locale charmap 2>/dev/null) == UTF-8 ]] || export LC_ALL=C.UTF-8

fail() {
  echo "$*" >&2
  exit 1
}

maven() {
  command -v mvn >/dev/null || fail "Maven is missing. Install it and a JDK 17, as with: apt install maven default-jdk"
  (cd "$home" && mvn --batch-mode --no-transfer-progress -Dstyle.color=never "$@")
}

class_path() {
  echo "$target/weft.jar:$(cat "$target/provided.classpath")"
}

build_if_stale() {
  command -v "$java" >/dev/null || fail "Java is missing. Install a JDK 17, as with: apt install default-jdk"
  if [[ -f $target/weft.jar && -z $(find "$home"/{pom.xml,conf/demo.*} "$home"/spark-app/{api/,core/,connectors/*/}{pom.xml,src/main} \
    -newer "$target/weft.jar" -print -quit) ]]; then
    return
  fi
  echo "Building Weft. The first time, Maven downloads Spark, which takes a few minutes." >&2
  local output
  output=$(maven --quiet -Dmaven.test.skip=true --projects '!spark-app/bench' package 2>&1) ||
    fail "$output"$'\n'"The build failed. It needs a JDK 17 and access to Maven's repository."
  touch "$target/weft.jar"
}
