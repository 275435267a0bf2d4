package io.tideline.testkit.zookeeper;

import io.tideline.security.TlsFiles;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingException;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/**
 * The part of ZooKeeper's {@code zoo.cfg} that Tideline passes on, with defaults that suit it. ZooKeeper itself accepts
 * any name, so a mistyped one would go unnoticed.
 *
 * @param members the {@code server.N} lines
 */
public record ZooKeeperSettings(Settings values, Map<String, String> members) {
    private static final int MAX = Integer.MAX_VALUE;

    private static final Setting<Path> DATA_DIR = Setting.of("dataDir", ZooKeeperSettings::directory)
            .doc("It names the directory for ZooKeeper's snapshots and transaction log.");
    private static final Setting<Integer> MY_ID = Setting.integer("myid", 1, 255);
    private static final Setting<Integer> PORT =
            Setting.integer("clientPort", 1, 0xFFFF).orElse(2181);
    private static final Setting<String> ADDRESS =
            Setting.text("clientPortAddress").orElse("127.0.0.1");
    private static final Setting<Integer> SECURE_PORT = Setting.integer("secureClientPort", 1, 0xFFFF);
    private static final Setting<String> SECURE_ADDRESS = Setting.text("secureClientPortAddress");
    private static final Setting<Boolean> SECURE_QUORUM =
            Setting.flag("sslQuorum").orElse(false);
    private static final Setting<Path> CERTIFICATE =
            Setting.file("ssl.keyStore.location").doc("TLS needs this server's certificate, in a PEM file.");
    private static final Setting<Path> AUTHORITIES = Setting.file("ssl.trustStore.location")
            .doc("It names a PEM file with the authorities whose certificates let others in.");
    private static final Setting<String> CLIENT_AUTH =
            Setting.oneOf("ssl.clientAuth", List.of("need", "want", "none")).orElse("need");
    private static final Setting<Path> QUORUM_CERTIFICATE = Setting.file("ssl.quorum.keyStore.location");
    private static final Setting<Path> QUORUM_AUTHORITIES = Setting.file("ssl.quorum.trustStore.location");
    private static final List<Setting<Path>> FILES =
            List.of(CERTIFICATE, TlsFiles.KEY, AUTHORITIES, QUORUM_CERTIFICATE, QUORUM_AUTHORITIES);

    public static final SettingSet SET = new SettingSet(
            "ZooKeeper",
            "docs/cli.md",
            List.of(
                    DATA_DIR,
                    MY_ID,
                    Setting.of("dataLogDir", ZooKeeperSettings::directory),
                    PORT,
                    ADDRESS,
                    // Sessions expire on a tick, and their timeout is silently capped at 20 ticks unless set.
                    Setting.integer("tickTime", 1, MAX).orElse(200),
                    Setting.integer("minSessionTimeout", 1, MAX).orElse(400),
                    Setting.integer("maxSessionTimeout", 1, MAX).orElse(120_000),
                    Setting.integer("initLimit", 1, MAX).orElse(100),
                    Setting.integer("syncLimit", 1, MAX).orElse(25),
                    Setting.integer("maxClientCnxns", 0, MAX).orElse(200),
                    Setting.integer("autopurge.snapRetainCount", 3, MAX).orElse(3),
                    Setting.integer("autopurge.purgeInterval", 0, MAX).orElse(1),
                    Setting.flag("quorumListenOnAllIPs"),
                    SECURE_PORT,
                    SECURE_ADDRESS,
                    SECURE_QUORUM,
                    CERTIFICATE,
                    TlsFiles.KEY,
                    AUTHORITIES,
                    CLIENT_AUTH,
                    QUORUM_CERTIFICATE,
                    QUORUM_AUTHORITIES,
                    Setting.flag("ssl.quorum.clientHostnameVerification"),
                    Setting.text("4lw.commands.whitelist").orElse("srvr,ruok,mntr"),
                    // The admin server needs Jetty, which is not shipped.
                    Setting.oneOf("admin.enableServer", List.of(false)).orElse(false)));

    public static ZooKeeperSettings parse(Map<String, String> given) {
        Map<String, String> members = new HashMap<>();
        Map<String, String> others = new HashMap<>();
        given.forEach((name, value) -> (name.matches("server\\.\\d{1,9}") ? members : others).put(name, value));
        var settings = new ZooKeeperSettings(SET.parse(others), members);
        boolean secure =
                settings.clientPortFiles().isPresent() || settings.quorumFiles().isPresent();
        if (!secure
                && FILES.stream().anyMatch(file -> settings.values.given(file).isPresent())) {
            throw new SettingException(
                    "Certificates are only used with secureClientPort or sslQuorum=true. Set one, or both.");
        }
        return settings;
    }

    Path dataDir() {
        return values.get(DATA_DIR);
    }

    Optional<Integer> myId() {
        return values.given(MY_ID);
    }

    /** Absent without TLS. Where certificates let clients in, the JDK's public authorities are no default. */
    Optional<TlsFiles> clientPortFiles() {
        return values.given(SECURE_PORT)
                .map(port -> new TlsFiles(
                        Optional.of(values.get(CERTIFICATE)),
                        values.given(TlsFiles.KEY),
                        values.get(CLIENT_AUTH).equals("none")
                                ? values.given(AUTHORITIES)
                                : Optional.of(values.get(AUTHORITIES))));
    }

    /** Absent without TLS. The client port's files are used, unless others are named. */
    Optional<TlsFiles> quorumFiles() {
        if (!values.get(SECURE_QUORUM)) {
            return Optional.empty();
        }
        Optional<Path> own = values.given(QUORUM_CERTIFICATE);
        return Optional.of(new TlsFiles(
                Optional.of(own.orElseGet(() -> values.get(CERTIFICATE))),
                own.isPresent() ? Optional.empty() : values.given(TlsFiles.KEY),
                Optional.of(values.given(QUORUM_AUTHORITIES).orElseGet(() -> values.get(AUTHORITIES)))));
    }

    /** Returns the settings without the TLS files, which {@link ZooKeeperServerTls} reads. */
    Properties toProperties() {
        var properties = new Properties();
        SET.all().forEach(setting -> setting.defaultText().ifPresent(text -> properties.put(setting.name(), text)));
        properties.putAll(values.asText());
        properties.putAll(members);
        properties.put(DATA_DIR.name(), dataDir().toString());
        properties.remove(MY_ID.name());
        FILES.forEach(file -> properties.remove(file.name()));
        if (values.given(SECURE_PORT).isPresent()) {
            preferSecurePort(properties);
        }
        return properties;
    }

    /** The plain port closes, unless it is asked for too. */
    private void preferSecurePort(Properties properties) {
        properties.putIfAbsent(SECURE_ADDRESS.name(), values.get(ADDRESS));
        if (values.given(PORT).isEmpty()) {
            properties.remove(PORT.name());
            properties.remove(ADDRESS.name());
        }
    }

    private static Path directory(String text) {
        if (text.isEmpty()) {
            throw new IllegalArgumentException("expected a directory");
        }
        return Path.of(text).toAbsolutePath();
    }
}
