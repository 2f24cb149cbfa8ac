<?php
function prices($plan) {
    if ($plan->size > 1) {
        return sprintf('%s costs %d', $plan->name); // expect: format-arguments
    } elseif ($plan->size > 1) { // expect: duplicate-condition
        return [];
    }
    return ['net' => 1, 'net' => 2]; // expect: duplicate-key
}
