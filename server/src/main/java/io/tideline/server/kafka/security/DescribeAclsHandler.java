package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.message.DescribeAclsResponseData.AclDescription;
import org.apache.kafka.common.message.DescribeAclsResponseData.DescribeAclsResource;

/** Handles DescribeAcls, from this broker's metadata. */
public record DescribeAclsHandler(ConnectionContext client) implements ApiHandler {
    private record Pattern(AccessResource resource, boolean prefixed) {}

    @Override
    public void handle(KafkaRequest call) {
        DescribeAclsRequestData request = call.read(DescribeAclsRequestData::new);
        var filter = new AclFields(
                request.resourceTypeFilter(),
                request.resourceNameFilter(),
                request.patternTypeFilter(),
                request.principalFilter(),
                request.hostFilter(),
                request.operation(),
                request.permissionType());
        var response = new DescribeAclsResponseData().setErrorMessage(null);
        ApiError.attempt(() -> {
                    AclFields.requireEnforced(client);
                    response.setResources(byResource(filter.matchesAmong(
                            client.session().wholeView().access().acls())));
                })
                .ifPresent(refusal -> response.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
        call.answer(response);
    }

    private static List<DescribeAclsResource> byResource(List<Acl> acls) {
        Map<Pattern, DescribeAclsResource> resources = new LinkedHashMap<>();
        for (Acl acl : acls) {
            AclFields fields = AclFields.of(acl);
            resources
                    .computeIfAbsent(
                            new Pattern(acl.resource(), acl.prefixed()),
                            first -> new DescribeAclsResource()
                                    .setResourceType(fields.type())
                                    .setResourceName(fields.name())
                                    .setPatternType(fields.pattern()))
                    .acls()
                    .add(new AclDescription()
                            .setPrincipal(fields.principal())
                            .setHost(fields.host())
                            .setOperation(fields.operation())
                            .setPermissionType(fields.permission()));
        }
        return List.copyOf(resources.values());
    }
}
