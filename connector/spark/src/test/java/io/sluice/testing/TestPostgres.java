package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** A real PostgreSQL on loopback, from the programs on PATH or Debian's. It logs each statement. */
public final class TestPostgres implements AutoCloseable {
  public static final String PASSWORD = "hunter2";

  /** PostgreSQL refuses to run as root. */
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

  private final Path folder;
  private final Path programs = findPrograms();
  private final int port = Loopback.freePorts(1).get(0);

  /** Takes an empty folder. */
  public TestPostgres(Path folder) throws IOException {
    this.folder = folder;
    Files.writeString(folder.resolve("password"), PASSWORD);
    if (IS_ROOT) {
      Files.setOwner(
          folder,
          folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
    }
    call(
        "initdb",
        "--pgdata=data",
        "--username=ada",
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--no-locale",
        "--no-sync");
    Files.writeString(
        folder.resolve("data/postgresql.conf"),
        "listen_addresses='127.0.0.1'\nport=%d\nunix_socket_directories=''\nfsync=off\nlog_statement=all\n"
            .formatted(port),
        StandardOpenOption.APPEND);
    start();
  }

  public String url() {
    return "jdbc:postgresql://127.0.0.1:%d/postgres".formatted(port);
  }

  public void execute(String statements) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url(), "ada", PASSWORD);
        java.sql.Statement statement = connection.createStatement()) {
      statement.execute(statements);
    }
  }

  public List<String> log() throws IOException {
    return Files.readAllLines(folder.resolve("log"));
  }

  public void start() throws IOException {
    call("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log");
  }

  @Override
  public void close() throws IOException {
    call("pg_ctl", "stop", "--wait", "--pgdata=data", "--mode=fast");
  }

  private void call(String program, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(IS_ROOT ? List.of("runuser", "-u", "nobody", "--") : List.of());
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    Path output = folder.resolve("output");
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    assertThat(process.onExit().join().exitValue()).as(Files.readString(output)).isZero();
  }

  private static Path findPrograms() {
    File[] debians =
        Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
    return Stream.concat(
            Arrays.stream(System.getenv("PATH").split(File.pathSeparator)).map(Path::of),
            Arrays.stream(debians).map(version -> version.toPath().resolve("bin")))
        .filter(folder -> Files.isExecutable(folder.resolve("initdb")))
        .findFirst()
        .orElseThrow(() -> new AssertionError("Install PostgreSQL, or put its initdb on PATH."));
  }
}
