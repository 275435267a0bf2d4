package io.tideline.testkit.cluster;

import io.tideline.client.Admin;
import io.tideline.coordinator.access.Acl;
import io.tideline.security.Credentials;
import io.tideline.security.ScramMechanism;
import io.tideline.security.SecurityProtocol;
import io.tideline.security.TlsFiles;
import io.tideline.server.access.SecurityPolicy;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.BrokerCredentials;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;

/** The certificates and passwords of {@code dev --secure}. They are made once, and kept with the cluster's data. */
public final class DevSecurity {
    public static final String ADMINISTRATOR = "admin";
    private static final String BROKER_CERTIFICATE = "broker.pem";
    private static final String ZOOKEEPER_PASSWORD = "zookeeper.password";
    private static final String ADMIN_PASSWORD = "admin.password";

    private final DevDirectory directory;
    private final DevCertificateAuthority authority;
    private final Map<String, String> secrets;

    private DevSecurity(DevDirectory directory, DevCertificateAuthority authority, Map<String, String> secrets) {
        this.directory = directory;
        this.authority = authority;
        this.secrets = secrets;
    }

    public static DevSecurity prepare(DevDirectory directory) throws IOException, InterruptedException {
        var authority = DevCertificateAuthority.in(directory.security(), "CN=Tideline development authority");
        if (!Files.exists(directory.security().resolve(BROKER_CERTIFICATE))) {
            authority.issue(BROKER_CERTIFICATE, "CN=localhost");
        }
        Path secrets = directory.security().resolve("secrets.properties");
        if (!Files.exists(secrets)) {
            SettingsFile.write(
                    secrets,
                    "The cluster's data cannot be opened without these.",
                    Map.of(
                            SecurityPolicy.SECRETS.name(),
                            newSecret(),
                            ZOOKEEPER_PASSWORD,
                            newSecret(),
                            ADMIN_PASSWORD,
                            newSecret()));
        }
        return new DevSecurity(directory, authority, SettingsFile.read(secrets));
    }

    public DevCertificateAuthority authority() {
        return authority;
    }

    /** The map is the caller's to change. */
    public Map<String, String> brokerSettings() {
        Map<String, String> settings = new HashMap<>(secrets);
        settings.remove(ADMIN_PASSWORD);
        settings.put("security.protocol", SecurityProtocol.SASL_SSL.name());
        settings.put("ssl.client.auth", "requested");
        settings.put("super.users", Acl.USER + ADMINISTRATOR);
        settings.put(
                TlsFiles.CERTIFICATE.name(),
                directory.security().resolve(BROKER_CERTIFICATE).toString());
        settings.put(TlsFiles.AUTHORITIES.name(), authority.certificate().toString());
        return settings;
    }

    /** Returns login settings that suit both Tideline's clients and Kafka's. */
    public Map<String, String> clientSettings(Credentials login) {
        return Map.of(
                "security.protocol",
                SecurityProtocol.SASL_SSL.name(),
                "sasl.mechanism",
                ScramMechanism.SCRAM_SHA_512.saslName(),
                "sasl.jaas.config",
                "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"%s\" password=\"%s\";"
                        .formatted(login.user(), login.password()),
                "ssl.truststore.type",
                "PEM",
                TlsFiles.AUTHORITIES.name(),
                authority.certificate().toString());
    }

    public Credentials administrator() {
        String password = secrets.get(ADMIN_PASSWORD);
        if (password == null) {
            throw new CommandFailure("%s has lost its %s. Add one.".formatted(directory.security(), ADMIN_PASSWORD));
        }
        return new Credentials(ADMINISTRATOR, password);
    }

    /** Stores the administrator in the running cluster, and writes the file that clients log in with. */
    public void createAdministrator(ClusterPlan plan) throws IOException, InterruptedException {
        Credentials login = administrator();
        try (Admin admin = Admin.create(BrokerCredentials.clientSettings(plan.brokerSettings(1)))) {
            admin.setPassword(login.user(), login.password());
        }
        SettingsFile.write(
                directory.clientSettings(),
                "The administrator. For 'tideline --config', and for Kafka's tools.",
                clientSettings(login));
    }

    private static String newSecret() {
        byte[] secret = new byte[20];
        new SecureRandom().nextBytes(secret);
        return HexFormat.of().formatHex(secret);
    }
}
