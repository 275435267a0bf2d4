package io.tideline.client;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.tideline.internal.CredentialEntry;
import io.tideline.internal.DescribeAccessResponse;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** A cluster's users and ACLs. */
public final class AccessDescription {
    private final DescribeAccessResponse access;

    AccessDescription(DescribeAccessResponse access) {
        this.access = access;
    }

    /** The users that have a password, in name order, each with its mechanisms, such as {@code SCRAM-SHA-512}. */
    public Map<String, List<String>> users() {
        return access.getCredentialsList().stream()
                .collect(groupingBy(
                        CredentialEntry::getUser,
                        TreeMap::new,
                        mapping(credential -> credential.getMechanism().toUpperCase(Locale.ROOT), toList())));
    }

    public List<AclBinding> acls() {
        return access.getAclsList().stream().map(AclBinding::of).toList();
    }

    /** False if the cluster authenticates nobody or has no authorizer, so that the ACLs have no effect. */
    public boolean isEnforced() {
        return access.getEnforced();
    }

    @Override
    public String toString() {
        return users().keySet() + " with " + acls();
    }
}
