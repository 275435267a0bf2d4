package io.tideline.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.model.ApiException;
import io.tideline.server.broker.Broker;
import io.tideline.server.monitor.ClusterMonitor;
import io.tideline.server.monitor.MetricsScrape;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The HTTP routes. Everything under {@code /status/} is internal to the status page, and may change in any release. */
public record Routes(Broker broker, ClusterMonitor monitor, MetricsScrape metrics) {
    private static final String METRICS = "/metrics";
    private static final String FEED = "/status/feed";
    private static final String LIVE = "/health/live";
    private static final String READY = "/health/ready";

    private interface Route {
        HttpReply answer(Routes routes, String query) throws IOException;
    }

    private static final Map<String, Route> BY_PATH = Map.ofEntries(
            route(LIVE, (routes, query) -> HttpReply.text(200, "live")),
            route(READY, Routes::readiness),
            route(METRICS, (routes, query) -> routes.scrape()),
            route(FEED, Routes::feed),
            route("/", (routes, query) -> file("page.html", "text/html")),
            route("/status/page.css", (routes, query) -> file("page.css", "text/css")),
            route("/status/page.js", (routes, query) -> file("page.js", "text/javascript")),
            route("/status/icon.svg", (routes, query) -> file("icon.svg", "image/svg+xml")));

    public static Set<String> paths() {
        return BY_PATH.keySet();
    }

    /** Whether the answer may wait for other brokers, or for a disk. */
    static boolean mayWait(URI uri) {
        return METRICS.equals(uri.getPath()) || FEED.equals(uri.getPath());
    }

    /**
     * Whether this is a health probe. Probes need no authentication: a kubelet or a load balancer has no password, and
     * the response tells only whether to send clients here.
     */
    static boolean isProbe(URI uri) {
        return LIVE.equals(uri.getPath()) || READY.equals(uri.getPath());
    }

    HttpReply answer(URI uri) throws IOException {
        Route route = BY_PATH.get(Objects.requireNonNullElse(uri.getPath(), ""));
        return route == null
                ? HttpReply.text(404, "Try /, /metrics, /health/live or /health/ready.")
                : route.answer(this, Objects.requireNonNullElse(uri.getQuery(), ""));
    }

    private HttpReply readiness(String query) {
        // A misspelt query is rejected, so that it is not silently treated as the weaker readiness check.
        if (!query.isEmpty() && !query.equals("in-sync")) {
            return HttpReply.text(400, "Ask for /health/ready or /health/ready?in-sync.");
        }
        if (!broker.isReady() || !broker.partitions().hasView()) {
            return HttpReply.text(503, "starting, stopping or waiting for a disk");
        }
        long behind = query.isEmpty() ? 0 : replicasOutOfSync();
        return behind == 0 ? HttpReply.text(200, "ready") : HttpReply.text(503, "replicas out of sync: " + behind);
    }

    private long replicasOutOfSync() {
        return broker.partitions().view().topics().values().stream()
                .flatMap(topic -> topic.partitions().stream())
                .filter(state -> state.isMissing(broker.id()))
                .count();
    }

    private HttpReply scrape() throws IOException {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        metrics.scrape(text);
        return new HttpReply(200, "text/plain; version=0.0.4", text.toByteArray());
    }

    private HttpReply feed(String filter) {
        try {
            return new HttpReply(200, "application/json", monitor.status(filter).getBytes(UTF_8));
        } catch (ApiException notJoined) {
            return HttpReply.text(503, notJoined.getMessage());
        }
    }

    private static Map.Entry<String, Route> route(String path, Route route) {
        return Map.entry(path, route);
    }

    private static HttpReply file(String name, String type) throws IOException {
        try (InputStream file = Objects.requireNonNull(Routes.class.getResourceAsStream(name), name)) {
            return new HttpReply(200, type, file.readAllBytes());
        }
    }
}
