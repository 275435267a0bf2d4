package io.tideline.it.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.sun.security.auth.module.UnixSystem;
import io.tideline.it.fixture.Command;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.net.URI;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/** One tab of a headless Chromium, driven over its DevTools protocol. It can reach nothing but 127.0.0.1. */
public final class Browser implements AutoCloseable, WebSocket.Listener {
    private final Command process;
    private final Path profile;
    private final StringBuilder message = new StringBuilder();
    private final List<String> complaints = new CopyOnWriteArrayList<>();
    private WebSocket tab;
    private volatile CompletableFuture<JsonObject> answer;
    private int calls;

    private Browser(Command process, Path profile) {
        this.process = process;
        this.profile = profile;
    }

    /** Its files stay under target: Chromium's helpers may write there for a moment after it is gone. */
    public static Browser start() throws IOException {
        Path directory = Files.createTempDirectory(
                Files.createDirectories(Prerequisites.projectRoot().resolve("integration-tests/target")), "browser");
        Path profile = directory.resolve("profile");
        List<String> command = new ArrayList<>(List.of(
                Prerequisites.program("chromium").toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--remote-debugging-port=0",
                "--user-data-dir=" + profile,
                "about:blank"));
        if (new UnixSystem().getUid() == 0) {
            command.add("--no-sandbox");
        }
        return new Browser(Command.start(new ProcessBuilder(command).directory(directory.toFile())), profile);
    }

    public void open(String url) throws IOException, InterruptedException {
        Path portFile = profile.resolve("DevToolsActivePort");
        String port = Eventually.get(
                        () -> Files.exists(portFile) ? Files.readAllLines(portFile) : List.<String>of(),
                        lines -> lines.size() == 2)
                .get(0);
        JsonElement target = JsonParser.parseString(
                Http.send("PUT", "http://127.0.0.1:" + port + "/json/new").body());
        URI socket =
                URI.create(target.getAsJsonObject().get("webSocketDebuggerUrl").getAsString());
        tab = Http.CLIENT.newWebSocketBuilder().buildAsync(socket, this).join();
        call("Runtime.enable", Map.of());
        call("Log.enable", Map.of());
        call("Page.navigate", Map.of("url", url));
    }

    /** What each element that matches shows to the eye. */
    public List<String> texts(String selector) {
        return evaluate(
                        "[...document.querySelectorAll(%s)].filter(node => node.checkVisibility()).map(node => node.innerText)"
                                .formatted(new Gson().toJson(selector)))
                .getAsJsonArray()
                .asList()
                .stream()
                .map(JsonElement::getAsString)
                .toList();
    }

    void type(String selector, String text) {
        evaluate("document.querySelector(%s).focus()".formatted(new Gson().toJson(selector)));
        call("Input.insertText", Map.of("text", text));
    }

    /** Uncaught exceptions, and breaches of the page's security policy. */
    public List<String> complaints() {
        return complaints;
    }

    @Override
    public CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
        message.append(part);
        if (last) {
            String text = message.toString();
            message.setLength(0);
            JsonObject json = JsonParser.parseString(text).getAsJsonObject();
            if (json.has("id")) {
                answer.complete(json);
            } else if (text.contains("Runtime.exceptionThrown") || text.contains("\"source\":\"security\"")) {
                complaints.add(text);
            }
        }
        socket.request(1);
        return null;
    }

    @Override
    public void close() {
        List<ProcessHandle> children = process.handle().descendants().toList();
        process.close();
        children.forEach(ProcessHandle::destroyForcibly);
    }

    private JsonElement evaluate(String script) {
        JsonObject result = call("Runtime.evaluate", Map.of("expression", script, "returnByValue", true));
        assertThat(result.has("exceptionDetails")).as("%s", result).isFalse();
        return result.getAsJsonObject("result").get("value");
    }

    private JsonObject call(String method, Map<String, Object> parameters) {
        answer = new CompletableFuture<JsonObject>().orTimeout(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        tab.sendText(new Gson().toJson(Map.of("id", ++calls, "method", method, "params", parameters)), true)
                .join();
        JsonObject reply = answer.join();
        assertThat(reply.has("result")).as("%s", reply).isTrue();
        return reply.getAsJsonObject("result");
    }
}
