package io.tideline.it.monitoring;

import io.tideline.it.fixture.TestCluster;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

final class Http {
    static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private Http() {}

    static HttpResponse<String> get(TestCluster cluster, int broker, String path)
            throws IOException, InterruptedException {
        return send("GET", "http://" + cluster.ports().http(broker) + path);
    }

    static HttpResponse<String> send(String method, String url) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create(url))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Eventually.PATIENCE);
        return CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }
}
