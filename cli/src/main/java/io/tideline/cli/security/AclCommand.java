package io.tideline.cli.security;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.AccessDescription;
import io.tideline.client.AclBinding;
import io.tideline.client.Admin;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.EnumNames;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Table;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The command {@code tideline acl}. */
@Command(name = "acl", description = "Manages who may do what. Whatever no ACL allows is denied.")
public final class AclCommand {
    private static final Comparator<Acl> ORDER = Comparator.comparing(Acl::principal)
            .thenComparing(acl -> acl.resource().type())
            .thenComparing(acl -> acl.resource().name())
            .thenComparing(Acl::operation);

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    public AclCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Command(name = "create", description = "Allows or denies users some operations on some resources.")
    void create(@Mixin AclOptions given) throws IOException {
        List<Acl> acls = given.spelledOut();
        try (Admin admin = clients.admin()) {
            describe(admin);
            admin.createAcls(acls.stream().map(AclCommand::bindingOf).toList());
            print(acls);
        }
    }

    @Command(name = "list", description = "Lists the ACLs that match the options.")
    void list(@Mixin AclOptions given) throws IOException {
        try (Admin admin = clients.admin()) {
            print(describe(admin).filter(given::matches).toList());
        }
    }

    @Command(name = "delete", description = "Deletes the ACLs that match the options. Denials go only with --deny.")
    void delete(@Mixin AclOptions given) throws IOException {
        if (given.namesNothing()) {
            throw new UsageException("Name a --user or a resource.");
        }
        try (Admin admin = clients.admin()) {
            List<Acl> acls = describe(admin)
                    .filter(acl -> given.matches(acl) && acl.deny() == given.deny())
                    .toList();
            if (acls.isEmpty()) {
                throw new CommandFailure("No ACL matches. 'tideline acl list' shows them.");
            }
            admin.deleteAcls(acls.stream().map(AclCommand::bindingOf).toList());
            print(acls);
        }
    }

    private Stream<Acl> describe(Admin admin) {
        AccessDescription access = admin.describeAccess();
        if (!access.isEnforced()) {
            console.warn("This cluster authenticates nobody or has no authorizer, so ACLs have no effect yet.");
        }
        return access.acls().stream().map(AclCommand::aclOf);
    }

    /** The options use the broker's own type, whose checks make a bad ACL a usage error before anything is sent. */
    private static AclBinding bindingOf(Acl acl) {
        return new AclBinding(
                acl.principal(),
                AclBinding.Operation.valueOf(acl.operation().name()),
                AclBinding.ResourceType.valueOf(acl.resource().type().name()),
                acl.resource().name(),
                acl.prefixed(),
                acl.host(),
                acl.deny());
    }

    private static Acl aclOf(AclBinding binding) {
        return new Acl(
                new AccessResource(AccessResource.Type.valueOf(binding.type().name()), binding.name()),
                binding.prefixed(),
                binding.principal(),
                binding.host(),
                AccessOperation.valueOf(binding.operation().name()),
                binding.deny());
    }

    /** Scripts rely on the JSON field names. */
    private void print(List<Acl> acls) throws IOException {
        var json = new JsonArray();
        var table = new Table("PRINCIPAL", "PERMISSION", "OPERATION", "TYPE", "PATTERN", "NAME", "HOST");
        for (Acl acl : acls.stream().sorted(ORDER).toList()) {
            var fields = new JsonObject();
            fields.addProperty("principal", acl.principal());
            fields.addProperty("permission", acl.deny() ? "deny" : "allow");
            fields.addProperty("operation", EnumNames.of(acl.operation()));
            fields.addProperty("type", EnumNames.of(acl.resource().type()));
            fields.addProperty("pattern", acl.prefixed() ? "prefixed" : "literal");
            fields.addProperty("name", acl.resource().name());
            fields.addProperty("host", acl.host());
            json.add(fields);
            table.add(fields.asMap().values().stream()
                    .map(JsonElement::getAsString)
                    .toArray());
        }
        console.println(options.isJson() ? json.toString() : table.toString());
    }
}
