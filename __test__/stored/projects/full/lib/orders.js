exports.orders = [];
