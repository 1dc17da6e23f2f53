package dev.weft.lake;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddCDCFile;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.CommitInfo;
import org.apache.spark.sql.delta.actions.FileAction;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/** The commits of a table after one version, up to and with another. */
record Commits(boolean allFound, List<List<Action>> actions) {
  static Commits between(DeltaLog log, long afterVersion, long lastVersion) {
    List<List<Action>> found = new ArrayList<>();
    if (afterVersion < lastVersion) {
      CollectionConverters.asJava(
              log.getChanges(afterVersion + 1, lastVersion, Option.empty(), false))
          .forEachRemaining(commit -> found.add(CollectionConverters.asJava(commit._2())));
    }
    return new Commits(found.size() == lastVersion - afterVersion, found);
  }

  /** OPTIMIZE, VACUUM and new properties change none. */
  boolean changeRows() {
    return actions.stream().anyMatch(Commits::changesRows);
  }

  /** How many of the first commits change no row. */
  long quietAtFirst() {
    return actions.stream().takeWhile(commit -> !changesRows(commit)).count();
  }

  Optional<Instant> firstChangeOfRows() {
    return actions.stream()
        .filter(Commits::changesRows)
        .flatMap(List::stream)
        .filter(CommitInfo.class::isInstance)
        .map(info -> Instant.ofEpochMilli(((CommitInfo) info).getTimestamp()))
        .findFirst();
  }

  /** Whether every commit that changed rows wrote them to the change feed. */
  boolean recordedTheirRows() {
    return actions.stream()
        .filter(Commits::changesRows)
        .allMatch(
            commit -> isAppend(commit) || commit.stream().anyMatch(AddCDCFile.class::isInstance));
  }

  /** The files of the commits that only added rows, which need no change file. */
  List<AddFile> appendedFiles() {
    return actions.stream()
        .filter(Commits::isAppend)
        .flatMap(List::stream)
        .filter(AddFile.class::isInstance)
        .map(AddFile.class::cast)
        .toList();
  }

  // Any other commit of new files alone may also have changed the columns.
  private static boolean isAppend(List<Action> commit) {
    return commit.stream()
            .allMatch(
                action ->
                    !(action instanceof FileAction)
                        || (action instanceof AddFile file
                            && file.dataChange()
                            && file.deletionVector() == null))
        && commit.stream()
            .anyMatch(
                action ->
                    action instanceof CommitInfo info
                        && info.operationParameters() != null
                        && info.operationParameters()
                            .get("mode")
                            .exists(mode -> mode.contains("Append")));
  }

  List<AddCDCFile> changeFiles() {
    return actions.stream()
        .flatMap(List::stream)
        .filter(AddCDCFile.class::isInstance)
        .map(AddCDCFile.class::cast)
        .toList();
  }

  private static boolean changesRows(List<Action> commit) {
    return commit.stream()
        .anyMatch(action -> action instanceof FileAction file && file.dataChange());
  }
}
