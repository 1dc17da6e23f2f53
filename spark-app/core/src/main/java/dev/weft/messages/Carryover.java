package dev.weft.messages;

import static org.apache.spark.sql.functions.lit;

import dev.weft.pipeline.BronzeTable;
import dev.weft.pipeline.Messages;
import dev.weft.pipeline.Mistake;
import dev.weft.pipeline.Names;
import dev.weft.transform.Columns;
import dev.weft.transform.Widening;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Brings stored rows into the shape that the file gives now, since they cannot be read again. */
public record Carryover(BronzeTable table, Decoding decoding) {
  /** Throws a mistake if stored values would be lost that the file does not say to drop. */
  public void check(StructType stored) {
    if (stored.getFieldIndex(Messages.ID).isEmpty()) {
      throw new Mistake(
          table.place(),
          "is in the lake with rows that did not come from messages.\n"
              + "Choose another name, or remove its folder.");
    }
    Set<String> carried = new HashSet<>();
    for (StructField field : decoding.shape().schema().fields()) {
      originOf(field.name(), stored)
          .ifPresent(
              name -> {
                carried.add(name);
                DataType old = stored.apply(name).dataType();
                if (Widening.of(field.dataType(), old).filter(field.dataType()::equals).isEmpty()) {
                  throw new Mistake(
                      table.place(),
                      "\"%s\" is stored as %s, which %s cannot always hold, and messages cannot be read again.\nKeep the type, or choose a wider one."
                          .formatted(name, old.simpleString(), field.dataType().simpleString()));
                }
              });
    }
    for (String name : stored.fieldNames()) {
      if (!carried.contains(name)
          && table.exclude().stream().map(Names::storable).noneMatch(name::equalsIgnoreCase)) {
        throw new Mistake(
            table.place(),
            "no longer has the stored column \"%s\", and messages cannot be read again.\nKeep it in the schema. To drop its values for good, also name it in \"exclude\"."
                .formatted(name));
      }
    }
  }

  /** A new column is NULL in them. */
  public Dataset<Row> reshape(Dataset<Row> stored) {
    return stored.select(
        Arrays.stream(decoding.shape().schema().fields())
            .map(
                field ->
                    originOf(field.name(), stored.schema())
                        .map(Columns::named)
                        .orElse(lit(null))
                        .cast(field.dataType())
                        .as(field.name()))
            .toArray(Column[]::new));
  }

  private Optional<String> originOf(String column, StructType stored) {
    List<String> names = List.of(stored.fieldNames());
    return Names.find(column, names)
        .or(() -> Names.find(decoding.plainNames().getOrDefault(column, column), names));
  }
}
