package io.sluice.write.destination;

import io.sluice.datafile.ScratchFiles;
import io.sluice.schema.TargetInput;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.TargetVersion;
import io.sluice.write.ownership.OverwriteScope;
import io.sluice.write.ownership.Owner;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.types.StructType;

/** A sink that hands its staged rows to another system, and so knows nothing of what is stored. */
public abstract sealed class OutsideDestination implements Destination
    permits WriterDestination, KafkaDestination {
  private final SinkRequest request;
  private final Supplier<TargetSpec> staging;

  private record Unknown() implements TargetVersion {
    @Override
    public boolean exists() {
      return false;
    }

    @Override
    public Map<String, Long> markers() {
      return Map.of();
    }
  }

  /** Commits the rejects, and then hands the rows over. */
  interface Handover {
    CommittedBy run(ScratchFiles staged, Rejects rejects);
  }

  private record Staging(ScratchFiles staged, StructType schema, Handover handover)
      implements Delivery {
    @Override
    public void check() {}

    @Override
    public Optional<CommittedBy> commit(Rejects rejects) {
      return Optional.of(handover.run(staged, rejects));
    }
  }

  OutsideDestination(SinkRequest request, Supplier<TargetSpec> staging) {
    this.request = request;
    this.staging = staging;
  }

  @Override
  public final SinkRequest request() {
    return request;
  }

  @Override
  public final Owner owner() {
    return new Owner.Sole();
  }

  @Override
  public final TargetVersion state() {
    return new Unknown();
  }

  @Override
  public final boolean isIgnored() {
    return false;
  }

  @Override
  public final OverwriteScope narrow(OverwriteScope scope) {
    return scope;
  }

  final Delivery deliver(TargetInput input, Handover handover) {
    return new Staging(
        new ScratchFiles(request.session(), staging.get(), input), input.schema(), handover);
  }
}
