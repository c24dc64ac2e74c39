package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** SeaweedFS's S3 API on loopback, from the weed on PATH. It has one user. */
public final class TestS3 implements AutoCloseable {
  public static final String ACCESS_KEY = "AKIDSLUICETEST";
  public static final String SECRET = "right-hunter2";

  private static final List<String> SERVERS = List.of("master", "volume", "filer", "s3");

  private final List<Integer> ports = Loopback.freePorts(2 * SERVERS.size());
  private final Process process;

  /** Takes an empty folder. */
  public TestS3(Path folder, String... buckets) throws IOException {
    Files.writeString(
        folder.resolve("users.json"),
        """
        {"identities": [{"name": "sluice", "actions": ["Admin"],
          "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
        """
            .formatted(ACCESS_KEY, SECRET));
    Path log = folder.resolve("log");
    process =
        new ProcessBuilder(command())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      TestStream.await(() -> !process.isAlive() || answers("GET", "s3", "/status"));
      assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
      for (String bucket : buckets) {
        assertThat(answers("POST", "filer", "/buckets/" + bucket + "/")).as(bucket).isTrue();
        TestStream.await(() -> answers("PUT", "filer", "/buckets/" + bucket + "/ready"));
      }
    } catch (AssertionError | IOException failure) {
      close();
      throw failure;
    }
  }

  /** All that s3a would otherwise look up elsewhere: the endpoint, the region and credentials. */
  public Map<String, String> settings(String secret) {
    return Map.of(
        "fs.s3a.endpoint",
        "http://127.0.0.1:" + port("s3"),
        "fs.s3a.endpoint.region",
        "us-east-1",
        "fs.s3a.path.style.access",
        "true",
        "fs.s3a.aws.credentials.provider",
        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        // SeaweedFS leaves a request unanswered at times. This is the least that s3a takes.
        "fs.s3a.connection.request.timeout",
        "15s",
        "fs.s3a.access.key",
        ACCESS_KEY,
        "fs.s3a.secret.key",
        secret);
  }

  /** It is killed, because an orderly stop takes many seconds. That leaves its sockets' files. */
  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    for (String server : SERVERS) {
      Files.deleteIfExists(
          Path.of("/tmp/seaweedfs-%s-grpc-%d.sock".formatted(server, grpcPort(server))));
    }
  }

  private List<String> command() {
    List<String> command =
        new ArrayList<>(
            List.of(
                findProgram().toString(),
                "server",
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=64",
                "-volume.max=100",
                "-volume.minFreeSpace=0",
                "-filer",
                "-filer.localSocket=filer.sock",
                "-s3",
                "-s3.config=users.json",
                "-s3.localSocket=s3.sock",
                "-s3.port.iceberg=0"));
    for (String server : SERVERS) {
      command.add("-%s.port=%d".formatted(server, port(server)));
      command.add("-%s.port.grpc=%d".formatted(server, grpcPort(server)));
    }
    return command;
  }

  int port() {
    return port("s3");
  }

  private int port(String server) {
    return ports.get(2 * SERVERS.indexOf(server));
  }

  private int grpcPort(String server) {
    return ports.get(2 * SERVERS.indexOf(server) + 1);
  }

  /** A PUT stores a byte, which works only once the bucket has a volume. */
  private boolean answers(String method, String server, String path) {
    try {
      URI address = URI.create("http://127.0.0.1:" + port(server) + path);
      HttpURLConnection request =
          (HttpURLConnection) address.toURL().openConnection(Proxy.NO_PROXY);
      request.setRequestMethod(method);
      if (method.equals("PUT")) {
        request.setDoOutput(true);
        request.getOutputStream().write('1');
      }
      return request.getResponseCode() / 100 == 2;
    } catch (IOException notYet) {
      return false;
    }
  }

  private static Path findProgram() {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
        .map(folder -> Path.of(folder, "weed"))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new AssertionError("Install SeaweedFS, and put its weed on PATH."));
  }
}
