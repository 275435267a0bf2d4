package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData.DeleteAclsFilter;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsFilterResult;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsMatchingAcl;
import org.apache.kafka.common.protocol.Errors;

/** Handles DeleteAcls. It deletes the ACLs that match in this broker's metadata, and lists them in the response. */
public record DeleteAclsHandler(ConnectionContext client) implements ApiHandler {
    /** Filters are limited, because each is matched against every ACL. */
    private static final int MAX_FILTERS = 1_000;

    @Override
    public void handle(KafkaRequest call) {
        var response = new DeleteAclsResponseData();
        var pending = new PendingChange();
        Set<Acl> toDelete = new LinkedHashSet<>();
        for (DeleteAclsFilter asked : call.read(DeleteAclsRequestData::new).filters()) {
            var result = new DeleteAclsFilterResult().setErrorMessage(null);
            response.filterResults().add(result);
            pending.add(
                    () -> {
                        AclFields.requireEnforced(client);
                        // Forwarding to the controller checks this too, but only after the costly matching.
                        client.require(AccessOperation.ALTER, AccessResource.CLUSTER);
                        if (response.filterResults().size() > MAX_FILTERS) {
                            throw new ApiError(
                                    Errors.INVALID_REQUEST, "A request has at most " + MAX_FILTERS + " filters.");
                        }
                        result.setMatchingAcls(
                                filterOf(asked)
                                        .matchesAmong(client.session()
                                                .wholeView()
                                                .access()
                                                .acls())
                                        .stream()
                                        .filter(toDelete::add)
                                        .map(DeleteAclsHandler::describe)
                                        .toList());
                    },
                    refusal -> result.setErrorCode(refusal.code())
                            .setErrorMessage(refusal.getMessage())
                            .setMatchingAcls(List.of()));
        }
        pending.submit(AccessChange.ofAcls(List.of(), List.copyOf(toDelete)), client, call, response);
    }

    private static AclFields filterOf(DeleteAclsFilter asked) {
        return new AclFields(
                asked.resourceTypeFilter(),
                asked.resourceNameFilter(),
                asked.patternTypeFilter(),
                asked.principalFilter(),
                asked.hostFilter(),
                asked.operation(),
                asked.permissionType());
    }

    private static DeleteAclsMatchingAcl describe(Acl acl) {
        AclFields fields = AclFields.of(acl);
        return new DeleteAclsMatchingAcl()
                .setErrorMessage(null)
                .setResourceType(fields.type())
                .setResourceName(fields.name())
                .setPatternType(fields.pattern())
                .setPrincipal(fields.principal())
                .setHost(fields.host())
                .setOperation(fields.operation())
                .setPermissionType(fields.permission());
    }
}
