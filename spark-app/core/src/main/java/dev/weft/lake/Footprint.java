package dev.weft.lake;

import dev.weft.spark.Staging;
import dev.weft.transform.Difference;
import java.util.HashSet;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** How many rows a difference changes, and in which files. */
final class Footprint implements Staging.Gauge<Footprint> {
  private static final long serialVersionUID = 1L;

  private final int oldIndex;
  private final int newIndex;
  private final int oldWidth;
  private final int fileIndex;
  private final HashSet<String> files = new HashSet<>();
  private long inserted;
  private long updated;
  private long deleted;

  Footprint(StructType difference) {
    oldIndex = difference.fieldIndex(Difference.OLD);
    newIndex = difference.fieldIndex(Difference.NEW);
    StructType old = (StructType) difference.apply(oldIndex).dataType();
    oldWidth = old.size();
    fileIndex = old.fieldIndex(TableVersion.FILE);
  }

  @Override
  public void add(InternalRow pair) {
    if (pair.isNullAt(oldIndex)) {
      inserted++;
      return;
    }
    files.add(MergeWriter.nameOf(pair.getStruct(oldIndex, oldWidth).getString(fileIndex)));
    if (pair.isNullAt(newIndex)) {
      deleted++;
    } else {
      updated++;
    }
  }

  @Override
  public void addAll(Footprint other) {
    files.addAll(other.files);
    inserted += other.inserted;
    updated += other.updated;
    deleted += other.deleted;
  }

  Difference.Counts counts() {
    return new Difference.Counts(inserted, updated, deleted);
  }

  Set<String> files() {
    return Set.copyOf(files);
  }
}
