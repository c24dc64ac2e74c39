package io.sluice.ingest.json;

import io.sluice.catalyst.Columns;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.FileSchemas;
import io.sluice.interop.Scala;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.json.JSONOptions;
import org.apache.spark.sql.catalyst.json.JacksonGenerator;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Writes typed values as JSON, from which they can be read as other types, or be rescued. */
public final class JsonPassage {
  private final StringWriter json = new StringWriter();
  private final Optional<Cast> cast;
  private final JacksonGenerator generator;

  public JsonPassage(StructType own, FileScan scan) {
    StructType written = (StructType) writable(own, scan.schema());
    String zone = scan.options().get("timezone").orElse("UTC");
    BoundReference row = new BoundReference(0, own, false);
    cast =
        written.equals(own)
            ? Optional.empty()
            : Optional.of(new Cast(row, written, scala.Option.apply(zone), EvalMode.LEGACY()));
    Map<String, String> exact =
        Map.of(
            "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX",
            "timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
            "ignoreNullFields", "true");
    generator = new JacksonGenerator(written, json, new JSONOptions(Scala.map(exact), zone, ""));
  }

  public String write(@Nullable Object[] values) {
    InternalRow row = new GenericInternalRow(values);
    json.getBuffer().setLength(0);
    generator.write(
        cast.isEmpty()
            ? row
            : (InternalRow) cast.get().eval(new GenericInternalRow(new Object[] {row})));
    generator.flush();
    return json.toString();
  }

  /** JSON would take bytes for their Base64, but many writers store text as plain bytes. */
  public static boolean areBytesAndText(DataType one, DataType other) {
    return List.of(one, other).containsAll(List.of(DataTypes.StringType, DataTypes.BinaryType));
  }

  /** Spark writes a map's key in its internal form, which for a struct is just an address. */
  private static DataType writable(DataType own, DataType wanted) {
    if (own instanceof StructType struct) {
      StructType known = wanted instanceof StructType other ? other : struct;
      List<StructField> fields = new ArrayList<>();
      for (StructField field : struct.fields()) {
        DataType other = FileSchemas.find(known, field.name()).orElse(field).dataType();
        fields.add(Columns.withType(field, writable(field.dataType(), other)));
      }
      return Columns.schemaOf(fields);
    }
    if (own instanceof ArrayType array) {
      ArrayType known = wanted instanceof ArrayType other ? other : array;
      return DataTypes.createArrayType(writable(array.elementType(), known.elementType()));
    }
    if (own instanceof MapType map) {
      MapType known = wanted instanceof MapType other ? other : map;
      return DataTypes.createMapType(
          DataTypes.StringType, writable(map.valueType(), known.valueType()));
    }
    return areBytesAndText(own, wanted) ? wanted : own;
  }
}
