module.exports = require('./orders');
