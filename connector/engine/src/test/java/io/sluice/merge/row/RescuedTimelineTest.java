package io.sluice.merge.row;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;

class RescuedTimelineTest {
  private static final StructType COLUMNS =
      new StructType().add("a", DataTypes.IntegerType).add("b", DataTypes.IntegerType);

  @Test
  void theEventsThatAreKeptGiveTheSameRowsAsAllEvents() {
    Random random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      List<Integer> filled = List.of(0, 1).subList(0, random.nextInt(3));
      Payload payload = new Payload(COLUMNS, filled, List.of(0), RowKind.UPSERT);
      Timeline timeline =
          random.nextBoolean()
              ? new Scd1Timeline(payload, DataTypes.IntegerType, List.of())
              : new Scd2Timeline(payload, DataTypes.IntegerType);
      List<Event> all = new ArrayList<>();
      List<Event> kept = new ArrayList<>();
      for (int count = 0; count < 7; count++) {
        Event event = anyEvent(random, filled);
        all.add(event);
        kept.add(event);
        kept.sort(timeline::compare);
        kept = new ArrayList<>(timeline.essentials(kept));
      }
      all.sort(timeline::compare);

      assertThat(timeline.rowsOf(kept)).as("round %d", round).isEqualTo(timeline.rowsOf(all));
    }
  }

  @Test
  void aColumnThatNeverFitsDoesNotGrowTheState() {
    Timeline timeline =
        new Scd1Timeline(
            new Payload(COLUMNS, List.of(), List.of(), RowKind.UPSERT),
            DataTypes.IntegerType,
            List.of());
    List<Event> events =
        IntStream.range(0, 100)
            .mapToObj(
                at ->
                    new Event(
                        RowKind.UPSERT,
                        at,
                        new GenericInternalRow(new Object[] {null, at}),
                        List.of("a")))
            .toList();

    assertThat(timeline.essentials(events)).hasSize(1);
  }

  private static Event anyEvent(Random random, List<Integer> filled) {
    int sequence = random.nextInt(6);
    Object[] values = new Object[2];
    if (random.nextInt(8) == 0) {
      return new Event(RowKind.DELETE, sequence, new GenericInternalRow(values));
    }
    List<String> rescued = new ArrayList<>();
    for (int index = 0; index < values.length; index++) {
      int choice = random.nextInt(5);
      values[index] = choice < 2 ? choice : null;
      if (choice > 2) {
        rescued.add(COLUMNS.fieldNames()[index]);
      }
    }
    RowKind kind =
        random.nextInt(4) > 0
            ? RowKind.UPSERT
            : filled.size() == 2 ? RowKind.WHOLE : RowKind.PARTIAL;
    return new Payload(COLUMNS, filled, List.of(), kind)
        .upsert(new Event(RowKind.UPSERT, sequence, new GenericInternalRow(values), rescued));
  }
}
