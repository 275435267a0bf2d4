package io.tideline.server.mirror.kafka;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.EnumNames;
import io.tideline.model.ApiException;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceSettings;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigSource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourceType;

/** The questions about a source's topic settings, ACLs and users. */
final class SourceAdminQueries {
    private static final int TOPICS_PER_REQUEST = 500;

    private final SourceBrokers brokers;

    SourceAdminQueries(SourceBrokers brokers) {
        this.brokers = brokers;
    }

    CompletableFuture<Map<String, SourceSettings>> topicSettings(List<String> topics) {
        Map<String, SourceSettings> settings = new TreeMap<>();
        return Fanout.inChunks(topics, TOPICS_PER_REQUEST, chunk -> {
                    var request = new DescribeConfigsRequestData();
                    chunk.forEach(topic -> request.resources()
                            .add(new DescribeConfigsRequestData.DescribeConfigsResource()
                                    .setResourceType(ConfigResource.Type.TOPIC.id())
                                    .setResourceName(topic)
                                    .setConfigurationKeys(null)));
                    return brokers.askAny(new SourceRequest<>(request, 1, 4, DescribeConfigsResponseData.class))
                            .thenAccept(
                                    response -> response.results().forEach(result -> addSettings(result, settings)));
                })
                .thenApply(done -> settings);
    }

    CompletableFuture<SourceAcls> acls() {
        var all = new DescribeAclsRequestData()
                .setResourceTypeFilter(ResourceType.ANY.code())
                .setResourceNameFilter(null)
                .setPatternTypeFilter(PatternType.ANY.code())
                .setPrincipalFilter(null)
                .setHostFilter(null)
                .setOperation(AclOperation.ANY.code())
                .setPermissionType(AclPermissionType.ANY.code());
        return brokers.askAny(new SourceRequest<>(all, 1, 3, DescribeAclsResponseData.class))
                .thenApply(SourceAdminQueries::aclsOf);
    }

    CompletableFuture<List<String>> users() {
        // An empty list means all, as null does. Kafka 3.9 never answers a null list that it has to refuse.
        var all = new DescribeUserScramCredentialsRequestData();
        return brokers.askAny(new SourceRequest<>(all, 0, 0, DescribeUserScramCredentialsResponseData.class))
                .thenApply(response -> {
                    SourceErrors.check(response.errorCode(), "list users", "Describe on the cluster");
                    return response.results().stream()
                            .map(result -> result.user())
                            .sorted()
                            .toList();
                });
    }

    private static void addSettings(
            DescribeConfigsResponseData.DescribeConfigsResult result, Map<String, SourceSettings> settings) {
        String topic = result.resourceName();
        if (result.errorCode() == Errors.UNKNOWN_TOPIC_OR_PARTITION.code()) {
            return;
        }
        if (result.errorCode() == Errors.TOPIC_AUTHORIZATION_FAILED.code()) {
            settings.put(topic, SourceSettings.DENIED);
            return;
        }
        SourceErrors.check(result.errorCode(), "read the settings of " + topic, "DescribeConfigs on the topic");
        Map<String, String> inEffect = new TreeMap<>();
        Set<String> overridden = new TreeSet<>();
        result.configs().stream().filter(config -> config.value() != null).forEach(config -> {
            inEffect.put(config.name(), config.value());
            if (config.configSource() == ConfigSource.TOPIC_CONFIG.id()) {
                overridden.add(config.name());
            }
        });
        settings.put(topic, new SourceSettings(inEffect, overridden));
    }

    private static SourceAcls aclsOf(DescribeAclsResponseData response) {
        if (response.errorCode() == Errors.SECURITY_DISABLED.code()) {
            return SourceAcls.NOT_ENFORCED;
        }
        SourceErrors.check(response.errorCode(), "read the ACLs", "Describe on the cluster");
        Set<Acl> acls = new LinkedHashSet<>();
        List<SourceAcls.Unsupported> unsupported = new ArrayList<>();
        response.resources()
                .forEach(resource -> resource.acls().forEach(entry -> {
                    String type = EnumNames.of(ResourceType.fromCode(resource.resourceType()));
                    String operation = EnumNames.of(AclOperation.fromCode(entry.operation()));
                    boolean deny = entry.permissionType() != AclPermissionType.ALLOW.code();
                    try {
                        acls.add(new Acl(
                                new AccessResource(
                                        EnumNames.parse(AccessResource.Type.class, type), resource.resourceName()),
                                resource.patternType() == PatternType.PREFIXED.code(),
                                entry.principal(),
                                entry.host(),
                                EnumNames.parse(AccessOperation.class, operation),
                                deny));
                    } catch (ApiException cannotBeStated) {
                        // Rights to what does not exist here protect nothing here.
                        boolean guardsData = Stream.of(AccessResource.Type.values())
                                .map(EnumNames::of)
                                .anyMatch(type::equals);
                        unsupported.add(new SourceAcls.Unsupported(
                                "%s %s from %s to %s the %s '%s'"
                                        .formatted(
                                                deny ? "deny" : "allow",
                                                entry.principal(),
                                                entry.host(),
                                                operation,
                                                type,
                                                resource.resourceName()),
                                deny && guardsData));
                    }
                }));
        return new SourceAcls(true, acls, unsupported);
    }
}
