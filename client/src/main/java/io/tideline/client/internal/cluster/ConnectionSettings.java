package io.tideline.client.internal.cluster;

import io.tideline.model.Address;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The settings that every kind of client takes. */
public record ConnectionSettings(
        List<Address> bootstrap,
        String clientId,
        Duration setupTimeout,
        Duration requestTimeout,
        Duration apiTimeout,
        ClientSecurity security) {
    private static final int MAX_DOUBLINGS = 3;
    private static final Setting<List<Address>> BOOTSTRAP = Setting.list(
                    "bootstrap.servers", ConnectionSettings::parseAddress)
            .doc("Give the gRPC address of one or more brokers, as host:port,host:port.");
    private static final Setting<String> CLIENT_ID =
            Setting.text("client.id").orElse("tideline").doc("Names the client's thread and tags its meters.");
    private static final Setting<Duration> SETUP_TIMEOUT = Setting.millis("socket.connection.setup.timeout.ms", 1)
            .orElse(5_000)
            .doc("How long a broker may take to accept a connection, or to answer a request for metadata.");
    private static final Setting<Duration> REQUEST_TIMEOUT = Setting.millis("request.timeout.ms", 1)
            .orElse(30_000)
            .doc("How long one attempt may go unanswered before it is made again.");
    private static final Setting<Duration> API_TIMEOUT =
            Setting.millis("default.api.timeout.ms", 1).orElse(60_000).doc("How long a blocking call keeps retrying.");

    /** These settings together with those of one kind of client. */
    public static SettingSet plus(String owner, Setting<?>... own) {
        List<Setting<?>> all = new ArrayList<>(List.of(own));
        all.addAll(List.of(BOOTSTRAP, CLIENT_ID, SETUP_TIMEOUT, REQUEST_TIMEOUT, API_TIMEOUT));
        all.addAll(ClientSecurity.SETTINGS);
        return new SettingSet(owner, "docs/client.md", all);
    }

    public static ConnectionSettings from(Settings settings) {
        return new ConnectionSettings(
                settings.get(BOOTSTRAP),
                settings.get(CLIENT_ID),
                settings.get(SETUP_TIMEOUT),
                settings.get(REQUEST_TIMEOUT),
                settings.get(API_TIMEOUT),
                ClientSecurity.from(settings));
    }

    /**
     * The connection setup timeout, which doubles with each timeout, as in KIP-601. A timeout discards a half-made
     * connection, so with a fixed timeout a very busy machine would never connect.
     */
    Duration setupTimeoutAfter(int timeouts) {
        return setupTimeout.multipliedBy(1L << Math.min(timeouts, MAX_DOUBLINGS));
    }

    private static Address parseAddress(String text) {
        Address address = Address.parse(text);
        if (!address.host().matches("[\\w.:%-]+") || address.port() == 0) {
            throw new IllegalArgumentException("'" + text + "' is not an address of the form host:port");
        }
        return address;
    }
}
