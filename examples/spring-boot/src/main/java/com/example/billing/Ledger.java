package com.example.billing;

import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Component;

/** The orders that were charged. A real service would keep them in its database. */
@Component
class Ledger {
    private final List<String> charges = new ArrayList<>();

    synchronized void charge(String orderId) {
        charges.add(orderId);
    }

    synchronized void chargeIfAbsent(String orderId) {
        if (!charges.contains(orderId)) {
            charge(orderId);
        }
    }

    synchronized List<String> charges() {
        return List.copyOf(charges);
    }
}
