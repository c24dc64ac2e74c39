package io.sluice.write.destination;

import io.sluice.api.CustomWriter;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.schema.TargetInput;
import io.sluice.spec.BuiltInWriter;
import io.sluice.spec.CustomWriterSpec;
import io.sluice.spec.Purpose;
import io.sluice.spec.Refresh;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.TransactionId;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.TargetLocation;
import io.sluice.write.input.InputReads;
import io.sluice.write.ownership.OverwriteScope;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/**
 * A user's {@link CustomWriter} as a sink. It gets the rows once all of them are staged and
 * checked.
 */
final class WriterDestination extends OutsideDestination {
  private final CustomWriterSpec spec;

  private record Context(
      Map<String, String> arguments,
      Optional<String> path,
      Optional<String> applicationId,
      OptionalLong batchId,
      boolean replacesEverything)
      implements CustomWriter.Context {
    /** The arguments may hold credentials. */
    @Override
    public String toString() {
      return "batch " + batchId;
    }
  }

  WriterDestination(SinkRequest request, Supplier<TargetSpec> staging) {
    super(request, staging);
    this.spec = request.spec().customWriter().orElseThrow();
  }

  @Override
  public Optional<TargetLocation> place() {
    return spec.hasTarget()
        ? Optional.of(new TargetLocation(request().session(), request().spec().target()))
        : Optional.empty();
  }

  @Override
  public Delivery plan(TargetInput input, OverwriteScope scope) {
    Constructor<? extends CustomWriter> constructor = load();
    boolean refreshes = request().spec().refresh() == Refresh.FULL;
    if (refreshes) {
      checkReset();
    }
    return deliver(
        input,
        (staged, rejects) -> {
          CustomWriter writer = attempt("could not be created", constructor::newInstance);
          rejects.commit();
          if (refreshes) {
            reset(() -> {});
          }
          return attempt(
              "failed",
              () -> {
                writer.write(staged.read(), context(scope));
                return CommittedBy.CUSTOM;
              });
        });
  }

  @Override
  public void checkReset() {
    target().ifPresent(Destination::checkReset);
  }

  @Override
  public CommittedBy reset(Runnable before) {
    before.run();
    return target().map(stored -> stored.reset(() -> {})).orElse(CommittedBy.NONE);
  }

  /** With no transaction id, since the writer may use that one for what it stores there. */
  private Optional<Destination> target() {
    if (!spec.hasTarget()) {
      return Optional.empty();
    }
    return Optional.of(
        Destination.stored(
            new SinkRequest(
                request().session(),
                request().spec().with(Refresh.RESET, Optional.empty()),
                Optional.empty(),
                Purpose.CREATE_OR_PURGE,
                request().snapshot(),
                InputReads.NONE,
                request().inputs())));
  }

  private Context context(OverwriteScope scope) {
    Map<String, String> arguments = Names.ignoringCase(spec.arguments());
    return new Context(
        Collections.unmodifiableMap(arguments),
        spec.hasTarget() ? Optional.of(request().spec().target().path()) : Optional.empty(),
        request().transaction().map(TransactionId::application),
        request().transaction().stream().mapToLong(TransactionId::version).findFirst(),
        scope instanceof OverwriteScope.Everything);
  }

  /** Without initializing the class: a name that is no writer must run no code. */
  private Constructor<? extends CustomWriter> load() {
    String problem;
    try {
      ClassLoader loader =
          Objects.requireNonNullElse(
              Thread.currentThread().getContextClassLoader(), CustomWriter.class.getClassLoader());
      Class<?> type = Class.forName(spec.className(), false, loader);
      if (CustomWriter.class.isAssignableFrom(type)
          && Modifier.isPublic(type.getModifiers())
          && !Modifier.isAbstract(type.getModifiers())) {
        return type.asSubclass(CustomWriter.class).getConstructor();
      }
      problem = "is not a public class that implements " + CustomWriter.class.getName();
    } catch (ClassNotFoundException | LinkageError missing) {
      problem = "is not on the class path";
    } catch (NoSuchMethodException needsArguments) {
      problem = "has no public constructor without arguments";
    }
    throw request()
        .refusal(
            ErrorCode.CUSTOM_WRITER_FAILED,
            "custom_writer '%s' %s".formatted(spec.name(), problem),
            "Give the class's full name, with $ before a nested one, and add its jar with --jars.");
  }

  private <T> T attempt(String what, Callable<T> call) {
    try {
      return call.call();
    } catch (Exception failure) {
      Throwable cause =
          failure instanceof InvocationTargetException wrapped
              ? Objects.requireNonNullElse(wrapped.getCause(), failure)
              : failure;
      if (cause instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      if (spec.is(BuiltInWriter.FUNCTION) && PipelineException.find(cause).isPresent()) {
        throw PipelineException.find(cause).get(); // It names the function's own file and line.
      }
      throw request()
          .refusal(
              ErrorCode.CUSTOM_WRITER_FAILED,
              "custom_writer '%s' %s: %s".formatted(spec.name(), what, Refusals.reason(cause)),
              "Sluice cannot undo what the writer has stored. Remove the cause and write again.",
              cause);
    }
  }
}
