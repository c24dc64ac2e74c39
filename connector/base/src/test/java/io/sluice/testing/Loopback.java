package io.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.stream.Stream;

/** Ports of 127.0.0.1 for the tests' own servers. */
public final class Loopback {
  private Loopback() {}

  /** A server that takes connections and never says a word. */
  public static ServerSocket silentServer() {
    try {
      return new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Different ones, which were free a moment ago. */
  static List<Integer> freePorts(int count) throws IOException {
    List<ServerSocket> held = Stream.generate(Loopback::silentServer).limit(count).toList();
    for (ServerSocket socket : held) {
      socket.close();
    }
    return held.stream().map(ServerSocket::getLocalPort).toList();
  }
}
