#!/bin/sh
# The smallest agent: the prompt comes on standard input, and the answer goes to standard output.
text=$(cat)
order=$(printf '%s\n' "$text" | grep -o '[A-Z]-[0-9][0-9]*' | tail -n 1)
if [ -n "$order" ]; then
    echo "Your order is $order."
else
    echo "You can return it within 30 days."
fi
