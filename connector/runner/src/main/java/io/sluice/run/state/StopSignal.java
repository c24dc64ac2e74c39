package io.sluice.run.state;

import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;

/** Asks a run to end. Its jobs are cancelled; a commit that has begun is completed. */
public final class StopSignal {
  private static final ThreadLocal<StopSignal> CURRENT = new InheritableThreadLocal<>();

  private final CountDownLatch raised = new CountDownLatch(1);
  private final String jobGroup = "sluice-" + UUID.randomUUID();
  private final SparkSession session;

  public StopSignal(SparkSession session) {
    this.session = session;
  }

  public void raise() {
    raised.countDown();
    session.sparkContext().cancelJobGroupAndFutureJobs(jobGroup);
  }

  public boolean isRaised() {
    return raised.getCount() == 0;
  }

  /** Makes it the signal of this thread, and of those that the work starts. */
  public <T> T during(Supplier<T> work) {
    StopSignal outer = CURRENT.get();
    CURRENT.set(this);
    try {
      return work.get();
    } finally {
      CURRENT.set(outer);
    }
  }

  /** For a wait that is no Spark job: whether the calling thread's run was stopped. */
  public static boolean isRaisedHere() {
    StopSignal signal = CURRENT.get();
    return signal != null && signal.isRaised();
  }

  /** The calling thread's jobs become the run's, under the node's name in the Spark UI. */
  public void watchJobsOf(String node) {
    session.sparkContext().setJobGroup(jobGroup, node, false);
  }

  /** False if the run was stopped meanwhile. */
  public boolean sleep(Duration time) {
    try {
      return !raised.await(time.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException interrupted) {
      raise();
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
