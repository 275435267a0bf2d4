package io.tideline.cli.security;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.AccessDescription;
import io.tideline.client.Admin;
import io.tideline.coordinator.access.Acl;
import io.tideline.security.ScramCredential;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Table;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline user}. */
@Command(name = "user", description = "Manages the users that log in with a password.")
public final class UserCommand {
    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    public UserCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Command(
            name = "create",
            description = "Creates a user, who has no rights yet. The password is read from standard input.")
    void create(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = "--replace",
                            description = "Gives an existing user a new password, which ends its connections.")
                    boolean replace,
            @Option(
                            names = "--as-broker",
                            paramLabel = "FILE",
                            description =
                                    "Logs in with the secret in a broker's settings. For the first administrator, or a lost password.")
                    @Nullable
                    Path brokerSettings)
            throws IOException {
        ScramCredential.checkName(name);
        try (Admin admin = brokerSettings == null ? clients.admin() : clients.adminAsBroker(brokerSettings)) {
            boolean exists = admin.describeAccess().users().containsKey(name);
            if (exists && !replace) {
                throw new CommandFailure(
                        "User %s exists already. Add --replace to change the password.".formatted(name));
            }
            admin.setPassword(name, PasswordInput.read(console));
            report(name, exists ? "Changed the password of " + name + "." : "Created user " + name + ".");
        }
    }

    @Command(name = "list", description = "Lists the users.")
    void list() throws IOException {
        try (Admin admin = clients.admin()) {
            var json = new JsonArray();
            var table = new Table("USER", "MECHANISMS");
            admin.describeAccess().users().forEach((name, names) -> {
                var mechanisms = new JsonArray();
                names.forEach(mechanisms::add);
                JsonObject user = jsonOf(name);
                user.add("mechanisms", mechanisms);
                json.add(user);
                table.add(name, String.join(",", names));
            });
            console.println(options.isJson() ? json.toString() : table.toString());
        }
    }

    @Command(name = "delete", description = "Deletes a user, which ends its connections. Its ACLs stay.")
    void delete(@Parameters(paramLabel = "NAME") String name) throws IOException {
        try (Admin admin = clients.admin()) {
            AccessDescription access = admin.describeAccess();
            if (!access.users().containsKey(name)) {
                throw new CommandFailure("There is no user %s. 'tideline user list' shows them.".formatted(name));
            }
            admin.deleteUser(name);
            report(name, "Deleted user " + name + ".");
            if (access.acls().stream().anyMatch(acl -> acl.principal().equals(Acl.USER + name))) {
                console.warn(
                        "A new user of that name would inherit its ACLs. 'tideline acl delete --user %s' removes them."
                                .formatted(name));
            }
        }
    }

    private void report(String name, String text) throws IOException {
        console.println(options.isJson() ? jsonOf(name).toString() : text);
    }

    /** Scripts rely on the field names. */
    private static JsonObject jsonOf(String name) {
        var json = new JsonObject();
        json.addProperty("name", name);
        return json;
    }
}
