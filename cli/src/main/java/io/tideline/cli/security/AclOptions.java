package io.tideline.cli.security;

import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.access.Words;
import io.tideline.model.Failure;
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

    /** Every combination. */
    List<Acl> spelledOut() {
        if (users.isEmpty() || operations.isEmpty() || resources().isEmpty()) {
            throw new UsageException(
                    "An ACL needs --user, --operation, and one of --topic, --group, --transactional-id and --cluster.");
        }
        List<Acl> acls = new ArrayList<>();
        for (Resource resource : resources()) {
            for (String principal : principals()) {
                for (String host : hosts.isEmpty() ? List.of(Acl.ANY) : hosts) {
                    for (Operation operation : operations()) {
                        acls.add(asUsage(() -> new Acl(
                                resource,
                                prefixed && !resource.equals(Resource.CLUSTER),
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
                && (acl.prefixed() || !prefixed || acl.resource().equals(Resource.CLUSTER))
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

    private List<Operation> operations() {
        return operations.stream()
                .map(word -> asUsage(() -> Words.parse(Operation.class, word)))
                .toList();
    }

    private List<Resource> resources() {
        return Stream.of(
                        topics.stream().map(Resource::topic),
                        groups.stream().map(Resource::group),
                        transactionalIds.stream().map(Resource::transactionalId),
                        Stream.of(Resource.CLUSTER).filter(any -> cluster))
                .flatMap(Function.identity())
                .toList();
    }

    private static <T> T asUsage(Supplier<T> parse) {
        try {
            return parse.get();
        } catch (Failure invalid) {
            throw new UsageException(invalid.getMessage());
        }
    }
}
