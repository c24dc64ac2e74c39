package io.sluice.options;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.types.StructType;

/** A call of {@code load} on a batch or stream reader, as the user made it. */
public record ReadRequest(
    Map<String, String> options,
    List<String> paths,
    Optional<StructType> schema,
    boolean streaming) {}
