package io.tideline.cli.security;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.EnumNames;
import io.tideline.model.ApiException;
import io.tideline.testkit.console.UsageException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that spell out ACLs, or pick among them. Each may be repeated. */
final class AclOptions {
    @Option(names = "--user", paramLabel = "NAME", description = "A user, a certificate's subject, or * for everyone.")
    private List<String> users = new ArrayList<>();

    @Option(
            names = "--operation",
            paramLabel = "OP",
            split = ",",
            description = "read, write, create, delete, alter, describe, describe-configs, alter-configs or all.")
    private List<String> operations = new ArrayList<>();

    @Option(names = "--topic", paramLabel = "NAME", description = "A topic, or * for all.")
    private List<String> topics = new ArrayList<>();

    @Option(names = "--group", paramLabel = "NAME", description = "A group, or * for all.")
    private List<String> groups = new ArrayList<>();

    @Option(names = "--transactional-id", paramLabel = "ID", description = "A transactional id, or * for all.")
    private List<String> transactionalIds = new ArrayList<>();

    @Option(names = "--cluster", description = "The cluster itself.")
    private boolean cluster;

    @Option(names = "--prefixed", description = "The names are prefixes.")
    private boolean prefixed;

    @Option(names = "--host", paramLabel = "IP", description = "Only for connections from this address.")
    private List<String> hosts = new ArrayList<>();

    @Option(names = "--deny", description = "A denial, which beats whatever allows.")
    private boolean deny;

    boolean deny() {
        return deny;
    }

    boolean namesNothing() {
        return users.isEmpty() && resources().isEmpty();
    }

    /** Returns an ACL for every combination of the options. */
    List<Acl> spelledOut() {
        if (users.isEmpty() || operations.isEmpty() || resources().isEmpty()) {
            throw new UsageException(
                    "An ACL needs --user, --operation, and one of --topic, --group, --transactional-id and --cluster.");
        }
        List<Acl> acls = new ArrayList<>();
        for (AccessResource resource : resources()) {
            for (String principal : principals()) {
                for (String host : hosts.isEmpty() ? List.of(Acl.ANY) : hosts) {
                    for (AccessOperation operation : operations()) {
                        acls.add(asUsage(() -> new Acl(
                                resource,
                                prefixed && !resource.equals(AccessResource.CLUSTER),
                                principal,
                                host,
                                operation,
                                deny)));
                    }
                }
            }
        }
        return acls.stream().distinct().toList();
    }

    /** An option that was not given matches anything. */
    boolean matches(Acl acl) {
        return isAmong(acl.principal(), principals())
                && isAmong(acl.operation(), operations())
                && isAmong(acl.resource(), resources())
                && isAmong(acl.host(), hosts.stream().map(Acl::shortestFormOf).toList())
                && (acl.prefixed() || !prefixed || acl.resource().equals(AccessResource.CLUSTER))
                && (acl.deny() || !deny);
    }

    private static <T> boolean isAmong(T value, List<T> wanted) {
        return wanted.isEmpty() || wanted.contains(value);
    }

    private List<String> principals() {
        return users.stream()
                .map(user -> user.startsWith(Acl.USER) ? user : Acl.USER + user)
                .toList();
    }

    private List<AccessOperation> operations() {
        return operations.stream()
                .map(word -> asUsage(() -> EnumNames.parse(AccessOperation.class, word)))
                .toList();
    }

    private List<AccessResource> resources() {
        return Stream.of(
                        topics.stream().map(AccessResource::topic),
                        groups.stream().map(AccessResource::group),
                        transactionalIds.stream().map(AccessResource::transactionalId),
                        Stream.of(AccessResource.CLUSTER).filter(any -> cluster))
                .flatMap(Function.identity())
                .toList();
    }

    private static <T> T asUsage(Supplier<T> parse) {
        try {
            return parse.get();
        } catch (ApiException invalid) {
            throw new UsageException(invalid.getMessage());
        }
    }
}
