package io.tideline.benchmarks;

import io.tideline.security.Login;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;

/** An ordinary user of a secure cluster. A super user would skip the ACLs, and so their cost. */
final class BenchmarkUser {
    private static final String NAME = "benchmark";

    private BenchmarkUser() {}

    /** Returns the settings with which either client logs in as that user. */
    static Map<String, String> create(Path launcher, DevDirectory directory, String bootstrap)
            throws IOException, InterruptedException {
        var login = new Login(NAME, UUID.randomUUID().toString());
        var tideline = Program.of(
                launcher.toString(),
                "-b",
                bootstrap,
                "--config",
                directory.clientSettings().toString());
        tideline.with("user", "create", NAME).runOn(login.password());
        tideline.with("acl", "create", "--user", NAME, "--operation", "read,write")
                .with("--topic", ScratchTopic.PREFIX, "--prefixed")
                .run();
        return DevSecurity.prepare(directory).clientSettings(login);
    }
}
