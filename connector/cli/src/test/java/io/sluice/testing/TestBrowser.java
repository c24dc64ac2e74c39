package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A headless Chromium that opens local files. It is driven through pipes, and listens on no port.
 */
public final class TestBrowser implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Map<String, Integer> KEY_CODES = Map.of("Tab", 9, "Enter", 13, "Escape", 27);

  private final Process process;
  private final Path log;
  private final List<JsonNode> events = new ArrayList<>();
  private String session;
  private int calls;

  /** Takes an empty folder. */
  public TestBrowser(Path folder) throws IOException {
    log = folder.resolve("chromium.log");
    // Chromium takes its commands on descriptor 3 and answers on 4, which Java cannot set.
    List<String> command =
        new ArrayList<>(
            List.of(
                "sh",
                "-c",
                "exec \"$@\" 3<&0 4>&1 </dev/null >&2",
                "sh",
                System.getProperty("chromium", "chromium"),
                "--headless",
                "--remote-debugging-pipe",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-extensions",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + folder.resolve("profile")));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox"); // It refuses to start as root otherwise.
    }
    command.add("about:blank");
    process = new ProcessBuilder(command).redirectError(log.toFile()).start();
    // A browser that hangs would block a read for ever.
    process
        .onExit()
        .orTimeout(10, TimeUnit.MINUTES)
        .exceptionally(hang -> process.destroyForcibly());
    String target =
        call("Target.createTarget", Map.of("url", "about:blank")).path("targetId").asText();
    session =
        call("Target.attachToTarget", Map.of("targetId", target, "flatten", true))
            .path("sessionId")
            .asText();
    for (String domain : List.of("Page", "Network", "Log", "Runtime")) {
      call(domain + ".enable", Map.of());
    }
    call("Emulation.setFocusEmulationEnabled", Map.of("enabled", true));
    resize(1440, 900);
  }

  public void open(Path file) throws IOException {
    events.clear();
    call("Page.navigate", Map.of("url", file.toUri().toString()));
    while (events("Page.loadEventFired").findAny().isEmpty()) {
      events.add(receive());
    }
  }

  public void resize(int width, int height) throws IOException {
    call(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  /** Takes light or dark. */
  public void prefer(String scheme) throws IOException {
    call(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
  }

  public JsonNode evaluate(String script) throws IOException {
    JsonNode result =
        call(
            "Runtime.evaluate",
            Map.of("expression", script, "returnByValue", true, "awaitPromise", true));
    assertThat(result.has("exceptionDetails")).as("%s", result).isFalse();
    return result.at("/result/value");
  }

  /** The text of each visible element that the selector finds. */
  public List<String> texts(String selector) throws IOException {
    List<String> texts = new ArrayList<>();
    evaluate(
            "[...document.querySelectorAll(%s)].filter(e => e.checkVisibility()).map(e => e.textContent)"
                .formatted(JSON.writeValueAsString(selector)))
        .forEach(text -> texts.add(text.asText()));
    return texts;
  }

  /** Each is a character, or a key's name such as ArrowDown. */
  public void press(String... keys) throws IOException {
    for (String key : keys) {
      String text = key.length() == 1 ? key : key.equals("Enter") ? "\r" : "";
      for (String type : List.of("keyDown", "keyUp")) {
        call(
            "Input.dispatchKeyEvent",
            Map.of(
                "type",
                type,
                "key",
                key,
                "text",
                text,
                "windowsVirtualKeyCode",
                KEY_CODES.getOrDefault(key, 0)));
      }
    }
  }

  /** The addresses that the page has asked for, its own included. */
  public List<String> requests() {
    return events("Network.requestWillBeSent")
        .map(event -> event.at("/request/url").asText())
        .toList();
  }

  /** Its script's exceptions, its dialogs, and what the browser has refused it. */
  public List<String> complaints() {
    return Stream.of("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        .flatMap(this::events)
        .map(JsonNode::toString)
        .toList();
  }

  public void screenshot(Path file) throws IOException {
    Files.write(
        file,
        Base64.getDecoder().decode(call("Page.captureScreenshot", Map.of()).path("data").asText()));
  }

  /** Chromium ends when its pipe does. */
  @Override
  public void close() throws IOException {
    List<ProcessHandle> children = process.descendants().toList();
    process.getOutputStream().close();
    process.onExit().join();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  private Stream<JsonNode> events(String method) {
    return events.stream()
        .filter(event -> event.path("method").asText().equals(method))
        .map(event -> event.path("params"));
  }

  private JsonNode call(String method, Map<String, Object> parameters) throws IOException {
    ObjectNode message =
        JSON.createObjectNode()
            .put("id", ++calls)
            .put("method", method)
            .putPOJO("params", parameters);
    if (session != null) {
      message.put("sessionId", session);
    }
    process.getOutputStream().write(JSON.writeValueAsBytes(message));
    process.getOutputStream().write(0);
    process.getOutputStream().flush();
    JsonNode answer = receive();
    for (; answer.path("id").asInt() != calls; answer = receive()) {
      events.add(answer);
    }
    assertThat(answer.has("error")).as("%s", answer).isFalse();
    return answer.path("result");
  }

  private JsonNode receive() throws IOException {
    ByteArrayOutputStream message = new ByteArrayOutputStream();
    for (int next = process.getInputStream().read();
        next != 0;
        next = process.getInputStream().read()) {
      if (next < 0) {
        throw new EOFException("Chromium has ended: " + Files.readString(log));
      }
      message.write(next);
    }
    return JSON.readTree(message.toByteArray());
  }
}
