package io.tideline.cli.connect;

import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.dev.DevCommand;
import io.tideline.client.Admin;
import io.tideline.client.Consumer;
import io.tideline.client.internal.cluster.ConnectionSettings;
import io.tideline.client.internal.consumer.ConsumerSettings;
import io.tideline.client.internal.producer.ProducerSettings;
import io.tideline.model.Address;
import io.tideline.server.BrokerSettings;
import io.tideline.server.ServerProperties;
import io.tideline.settings.SettingSet;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.process.BrokerCredentials;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The factory of a command's clients. Settings come from the command's defaults, {@code --config}, the environment,
 * {@code -X} and {@code -b}, and a later source overrides an earlier one.
 */
public final class Clients {
    private static final String BOOTSTRAP = "bootstrap.servers";

    private final Console console;
    private final GlobalOptions options;

    public Clients(Console console, GlobalOptions options) {
        this.console = console;
        this.options = options;
    }

    public Admin admin() throws IOException {
        return Admin.create(settings(Map.of(), ConnectionSettings.plus("connection")));
    }

    /** Opens an admin client with a broker's own rights, taken from its settings file and from the environment. */
    public Admin adminAsBroker(Path brokerSettings) throws IOException {
        Map<String, String> given =
                options.settingsOver(SettingsFile.read(brokerSettings), BrokerSettings.SET, console);
        Map<String, String> settings =
                BrokerCredentials.clientSettings(ServerProperties.read(given).settings());
        namedBrokers().ifPresent(addresses -> settings.put(BOOTSTRAP, addresses));
        return Admin.create(settings);
    }

    /** Opens a consumer without a group, even if the environment names one. */
    public Consumer consumer(Map<String, String> defaults) throws IOException {
        return Consumer.create(consumerSettings(defaults, Map.of("group.id", "")));
    }

    /**
     * @param flags settings that the command has options for, which override all others
     */
    public Map<String, String> consumerSettings(Map<String, String> defaults, Map<String, String> flags)
            throws IOException {
        Map<String, String> settings = settings(defaults, ConsumerSettings.ALL);
        settings.putAll(flags);
        return settings;
    }

    /**
     * @param flags settings that the command has options for, which override all others
     */
    public Map<String, String> producerSettings(Map<String, String> flags) throws IOException {
        Map<String, String> settings = settings(Map.of(), ProducerSettings.ALL);
        settings.putAll(flags);
        ProducerSettings.ALL.parse(settings);
        return settings;
    }

    private Map<String, String> settings(Map<String, String> defaults, SettingSet known) throws IOException {
        Map<String, String> base = new HashMap<>(defaults);
        if (options.config().isPresent()) {
            base.putAll(readConfig(options.config().get(), known));
        }
        Map<String, String> settings = options.settingsOver(base, known, console);
        namedBrokers().ifPresent(addresses -> settings.put(BOOTSTRAP, addresses));
        if (!settings.containsKey(BOOTSTRAP)) {
            settings.put(BOOTSTRAP, devBrokers());
        }
        known.parse(settings);
        return settings;
    }

    private Optional<String> namedBrokers() {
        return options.brokers().stream().map(Address::toString).reduce((first, next) -> first + "," + next);
    }

    /** One file serves every command, so its settings for other kinds of client are left out. */
    private static Map<String, String> readConfig(Path file, SettingSet known) throws IOException {
        Map<String, String> settings = SettingsFile.read(file);
        Stream.of(ProducerSettings.ALL, ConsumerSettings.ALL)
                .flatMap(kind -> kind.all().stream())
                .filter(setting -> !known.all().contains(setting))
                .forEach(setting -> settings.remove(setting.name()));
        return settings;
    }

    /**
     * Returns the brokers of the dev cluster that {@code --config} lies in, or else of the usual one. Knowing all of
     * them keeps commands working after {@code dev kill 1}.
     */
    private String devBrokers() throws IOException {
        Path addresses = options.config()
                .map(file -> new DevDirectory(file.resolveSibling("")).addresses())
                .filter(Files::exists)
                .orElseGet(DevDirectory.byDefault()::addresses);
        return Files.exists(addresses) ? ClusterAddresses.read(addresses).grpc() : DevCommand.FIRST_BROKER;
    }
}
