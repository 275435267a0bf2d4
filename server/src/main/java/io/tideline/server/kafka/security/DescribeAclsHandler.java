package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Resource;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.message.DescribeAclsResponseData.AclDescription;
import org.apache.kafka.common.message.DescribeAclsResponseData.DescribeAclsResource;

/** Handles DescribeAcls, from this broker's metadata. */
public final class DescribeAclsHandler implements Handler {
    private record Pattern(Resource resource, boolean prefixed) {}

    private final Client client;

    public DescribeAclsHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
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
        Refusal.attempt(() -> {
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
