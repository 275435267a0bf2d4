package io.tideline.it.security;

import static io.tideline.coordinator.access.AccessOperation.DESCRIBE;
import static io.tideline.it.security.Right.cluster;

import java.util.List;

/** The rights that HTTP's routes take. */
final class HttpRows {
    private HttpRows() {}

    static List<Row> all() {
        return List.of(
                row("/health/live").forAnyone().tells("\nlive"),
                row("/health/ready").forAnyone().tells("\nready"),
                row("/metrics").needs(cluster(DESCRIBE)).tells("tideline_controller_active"),
                row("/status/feed").needs(cluster(DESCRIBE)).tells("$cluster"),
                row("/").needs(cluster(DESCRIBE)).tells("text/html"),
                row("/status/page.css").needs(cluster(DESCRIBE)).tells("text/css"),
                row("/status/page.js").needs(cluster(DESCRIBE)).tells("text/javascript"),
                row("/status/icon.svg").needs(cluster(DESCRIBE)).tells("<svg"));
    }

    private static Row row(String path) {
        return new Row(Protocol.HTTP, path, "");
    }
}
