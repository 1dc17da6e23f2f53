package dev.weft.messages;

import dev.weft.spark.Staging;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** How many decoded messages cannot be stored, and why the first cannot. */
public final class Faults implements Staging.Gauge<Faults> {
  private static final long serialVersionUID = 1L;

  private final int column;
  private long count;
  private String first = "";

  public Faults(StructType decoded) {
    column = decoded.fieldIndex(Decoding.FAULT);
  }

  @Override
  public void add(InternalRow row) {
    if (!row.isNullAt(column)) {
      first = count == 0 ? row.getString(column) : first;
      count++;
    }
  }

  @Override
  public void addAll(Faults other) {
    first = count == 0 ? other.first : first;
    count += other.count;
  }

  public long count() {
    return count;
  }

  public String first() {
    return first;
  }
}
