name: orders
source: {node_name: raw}
