package io.sluice.run.python;

import io.sluice.definition.python.PythonHost;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkStatusTracker;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** One thing for Python to do. Python calls the public methods. */
final class Request {
  private final CompletableFuture<Answer> answer = new CompletableFuture<>();
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
  private final String jobTag = "sluice-python-" + UUID.randomUUID();
  private final String operation;
  private final String arguments;
  private final SparkSession session;
  private final PythonHost host;
  private final Properties jobProperties;

  sealed interface Answer {}

  record Result(@Nullable Object value) implements Answer {}

  /** The description is JSON. The cause is an exception of this JVM that passed through Python. */
  record Raised(String description, Optional<Throwable> cause) implements Answer {}

  Request(String operation, String arguments, SparkSession session, PythonHost host) {
    this.operation = operation;
    this.arguments = arguments;
    this.session = session;
    this.host = host;
    this.jobProperties = (Properties) session.sparkContext().getLocalProperties().clone();
  }

  CompletableFuture<Answer> answer() {
    return answer;
  }

  /** Whether Python is waiting for a job that this request has started. */
  boolean runsJob() {
    SparkStatusTracker jobs = session.sparkContext().statusTracker();
    Set<Integer> active = IntStream.of(jobs.getActiveJobIds()).boxed().collect(Collectors.toSet());
    return !active.isEmpty()
        && IntStream.of(jobs.getJobIdsForTag(jobTag)).anyMatch(active::contains);
  }

  public String operation() {
    return operation;
  }

  public String arguments() {
    return arguments;
  }

  public SparkSession session() {
    return session;
  }

  public PythonHost host() {
    return host;
  }

  /** The thread that serves Python takes the place of the one that asked, with its jobs' group. */
  public void enter() {
    Thread.currentThread().setContextClassLoader(loader);
    SparkSession.setActiveSession(session);
    session.sparkContext().setLocalProperties(jobProperties);
    session.sparkContext().addJobTag(jobTag);
  }

  public void succeed(@Nullable Object value) {
    answer.complete(new Result(value));
  }

  public void fail(String description, @Nullable Throwable cause) {
    answer.complete(new Raised(description, Optional.ofNullable(cause)));
  }
}
